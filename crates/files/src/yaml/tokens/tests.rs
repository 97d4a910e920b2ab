use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::Value;

use super::*;

fn all(mut tokens: Tokens<'_>) -> Vec<(Placed<'_>, Position)> {
    let mut read = Vec::new();
    while !tokens.is_done {
        let next = tokens.next().unwrap();
        if !matches!(next.token, Token::Start | Token::DocumentEnd | Token::End) {
            read.push((next, tokens.last));
        }
    }
    read
}

#[test]
fn both_parsers_read_json_alike() {
    let text = "[a-zé界😀\"\\\\/\n\t :,#\\[\\]{}-]{0,6}";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        text.prop_map(Value::from)
    ];
    let value = leaf.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter),
        ]
    });
    let config = Config {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let run = TestRunner::new(config).run(&value, |value| {
        let (line, pretty) =
            (format!("[{value}]"), format!("{:#}\n", serde_json::json!({"a": value})));
        for text in [line, pretty.replace('\n', "\r\n"), pretty.replace('\n', "\r"), pretty] {
            let json = Tokens::new(&text, false);
            let yaml = Tokens { source: Source::yaml(&text, false), ..Tokens::new(&text, false) };
            prop_assert!(matches!(json.source, Source::Json(_)));
            prop_assert_eq!(all(json), all(yaml), "{}", text);
        }
        Ok(())
    });
    run.unwrap();
}
