//! Random expressions. Most have operands of the right types, and some do not.

use fastrand::Rng;

/// The variables that they use: each with its type, and its value as JSON, which is HCL too.
pub(super) const VARIABLES: &[(&str, &str, &str)] = &[
    ("list", "list(string)", r#"["c", "a", "b", "a"]"#),
    ("set", "set(string)", r#"["b", "a", "b"]"#),
    ("numbers", "set(number)", "[10, 9, 2]"),
    ("texts", "list(string)", "[10, 9]"),
    ("none", "list(string)", "[]"),
    ("no_set", "set(string)", "null"),
    ("no_text", "string", "null"),
    ("two", "number", r#""2""#),
    ("map", "map(string)", r#"{"b": 1, "a": "x"}"#),
    ("counts", "map(number)", r#"{"a": 1}"#),
    ("mixed", "list(any)", r#"[1, "a"]"#),
    ("lists", "map(any)", r#"{"a": ["b", "a"], "b": [1]}"#),
    (
        "objects",
        r#"list(object({a = string, b = optional(set(string), ["y", "x"])}))"#,
        r#"[{"a": 1}, {"a": "c", "b": ["b", "a"]}]"#,
    ),
];

/// `T` is text, `N` a number, `F` a flag, `L` a list, `M` a map and `A` anything.
/// The first list has those that hold no other expression.
const FORMS: &[(char, &[&str], &[&str])] = &[
    (
        'T',
        &[
            r#""a""#,
            r#""b""#,
            r#""""#,
            r#""1""#,
            r#""true""#,
            r#""a-b,C ""#,
            r#""$${x}""#,
            "var.no_text",
            "thing.new[0].id",
            "thing.new[2].id",
        ],
        &[
            r#""${@T}-${@N}""#,
            r#""${@A}""#,
            "@L[@N]",
            "@M[@T]",
            "@M.a",
            "@L.0",
            "element(@L, @N)",
            "lookup(@M, @T, @A)",
            "lookup(@M, @T)",
            "coalesce(@T, @T)",
            "coalesce(@A, @A)",
            "join(@T, @L)",
            r#"format("%s-%d", @T, @N)"#,
            r#"format("%v", @A)"#,
            "lower(@T)",
            "upper(@T)",
            "substr(@T, @N, @N)",
            "replace(@T, @T, @T)",
            "trimprefix(@T, @T)",
            "trimsuffix(@T, @T)",
            "trimspace(@T)",
            "tostring(@A)",
            "one(@L)",
        ],
    ),
    (
        'N',
        &["0", "1", "2", "-1", "10", "var.two"],
        &[
            "(@N + @N)",
            "(@N - @N)",
            "(@N * @N)",
            "(@N / @N)",
            "(@N % @N)",
            "(-(@N))",
            "length(@A)",
            "length(@L)",
            "index(@L, @T)",
            "min(@N, @N)",
            "max(@L...)",
            "tonumber(@A)",
        ],
    ),
    (
        'F',
        &["true", "false"],
        &[
            "(@A == @A)",
            "(@T != @T)",
            "(@N == @N)",
            "(@L == @L)",
            "(@A == null)",
            "(@N < @N)",
            "(@N >= @N)",
            "(@F && @F)",
            "(@F || @F)",
            "(!@F)",
            "can(@A)",
            "contains(@L, @A)",
            "contains(@L, @T)",
            "startswith(@T, @T)",
            "endswith(@T, @T)",
            "strcontains(@T, @T)",
            "alltrue([@F, @F])",
            "anytrue(@L)",
            "tobool(@A)",
        ],
    ),
    (
        'L',
        &[
            "[]",
            r#"["b", "a"]"#,
            "[10, 9]",
            "var.list",
            "var.set",
            "var.numbers",
            "var.texts",
            "var.none",
            "var.no_set",
            "var.mixed",
            "var.objects",
            "(thing.new[*].id)",
            "(thing.new.*.id)",
        ],
        &[
            "[@T]",
            "[@T, @T, @T]",
            "[@A, @A]",
            "concat(@L, @L)",
            "chunklist(@L, @N)",
            "compact(@L)",
            "distinct(@L)",
            "flatten([@L, @A])",
            "flatten(@L)",
            "keys(@M)",
            "values(@M)",
            "range(@N)",
            "range(@N, @N)",
            "reverse(@L)",
            "slice(@L, @N, @N)",
            "sort(@L)",
            "split(@T, @T)",
            "tolist(@L)",
            "toset(@L)",
            "setunion(@L, @L)",
            "setsubtract(@L, @L)",
            "setintersection(@L, @L)",
            "coalescelist(@L, @L)",
            "(@A[*])",
            "(@L[*].a)",
            "(@L.*.b[0])",
            "(@L[*].b[0])",
            "[for v in @L : v]",
            "[for k, v in @L : k]",
            "[for k, v in @M : [k, v]]",
            "[for v in @L : @A if v != @T]",
        ],
    ),
    (
        'M',
        &[
            "{}",
            r#"{ b = "x", a = ["b", "a"] }"#,
            "var.map",
            "var.counts",
            "var.lists",
            "var.objects[0]",
        ],
        &[
            "{ a = @A }",
            "{ a = @A, (@T) = @A }",
            "merge(@M, @M)",
            "merge(@M, @A)",
            "tomap(@M)",
            "zipmap(@L, @L)",
            "zipmap([@T, @T], [@A, @A])",
            "{ for v in @L : v => @A }",
            "{ for k, v in @L : v => k... }",
            "{ for k, v in @M : k => v if @F }",
        ],
    ),
];

pub(super) fn expression(random: &mut Rng, mut sort: char, depth: usize) -> String {
    if sort == 'A' || random.u8(..25) == 0 {
        if random.u8(..12) == 0 {
            return "null".to_owned();
        }
        sort = FORMS[random.usize(..FORMS.len())].0;
    }
    let (_, leaves, forms) = FORMS.iter().find(|(name, ..)| *name == sort).unwrap();
    let form = match random.u8(..12) {
        _ if depth == 0 => random.choice(*leaves).unwrap().to_string(),
        0 | 1 => random.choice(*leaves).unwrap().to_string(),
        2 | 3 => format!("(@F ? @{sort} : @{sort})"),
        4 => format!("try(@{sort}, @{sort})"),
        _ => random.choice(*forms).unwrap().to_string(),
    };
    let mut pieces = form.split('@');
    let start = pieces.next().unwrap().to_owned();
    pieces.fold(start, |text, piece| {
        let inner = expression(random, piece.chars().next().unwrap(), depth - 1);
        let needs_brackets = piece[1..].starts_with(['.', '[']);
        text + &if needs_brackets { format!("({inner})") } else { inner } + &piece[1..]
    })
}
