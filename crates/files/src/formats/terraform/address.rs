//! Addresses and references, such as `module.eks.module.group["a.b"].aws_subnet.this[0].id`.

/// One name of an address, with the key of an instance if one follows it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Step {
    pub(super) name: String,
    /// As it is written between the brackets, with its quotes.
    pub(super) key: Option<String>,
}

impl Step {
    fn parse(text: &str) -> Self {
        let (name, key) = text.split_once('[').unwrap_or((text, ""));
        Self { name: name.to_owned(), key: key.strip_suffix(']').map(str::to_owned) }
    }

    pub(super) fn without_key(&self) -> Self {
        Self { name: self.name.clone(), key: None }
    }
}

/// Splits at each dot that is not inside a key.
pub(super) fn steps(address: &str) -> Vec<Step> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let is_separator = |letter: char| {
        is_quoted ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        letter == '.' && !is_quoted
    };
    address.split(is_separator).map(Step::parse).collect()
}

/// The module calls that lead to an address, from the root down, and the rest of it.
pub(super) fn split_modules(address: &str) -> (Vec<Step>, Vec<Step>) {
    let mut steps = steps(address);
    let calls = steps.chunks_exact(2).take_while(|pair| pair[0].name == "module");
    let modules: Vec<Step> = calls.map(|pair| pair[1].clone()).collect();
    let rest = steps.split_off(2 * modules.len());
    (modules, rest)
}

/// The address of an instance's block, and the instance's key, which may be blank.
pub(super) fn split_key(address: &str) -> (&str, &str) {
    let key = address.ends_with(']').then(|| steps(address).pop()?.key).flatten();
    let Some(start) = key.map(|key| address.len() - key.len() - 1) else { return (address, "") };
    (&address[..start - 1], &address[start..address.len() - 1])
}

/// `[aws_subnet, a, b, id]` for `aws_subnet.a["b"].id`, as far as it has one key after each name.
pub(super) fn names_and_keys(reference: &str) -> Vec<String> {
    let mut all = Vec::new();
    for Step { name, key } in steps(reference) {
        all.push(name);
        match key.map(|key| serde_json::from_str(&key)) {
            Some(Ok(serde_json::Value::String(key))) if !key.contains('{') => all.push(key),
            Some(Ok(serde_json::Value::Number(index))) => all.push(index.to_string()),
            Some(_) => break,
            None => {}
        }
    }
    all
}

/// How a plan writes the address of what is called `name` in an instance of a module.
pub(super) fn within(modules: &[Step], name: &str) -> String {
    let call = |Step { name, key }: &Step| match key {
        Some(key) => format!("module.{name}[{key}]."),
        None => format!("module.{name}."),
    };
    modules.iter().map(call).chain([name.to_owned()]).collect()
}
