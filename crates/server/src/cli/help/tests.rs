use super::*;

#[test]
fn every_command_has_an_example() {
    for command in Cli::command().get_subcommands().map(Command::get_name) {
        assert!(examples(command).next().is_some(), "EXAMPLES has none for `{command}`");
    }
}

#[test]
fn every_example_is_accepted() {
    for (_, arguments) in EXAMPLES {
        let words = arguments.split(' ').take_while(|word| !["|", ">"].contains(word));
        let words = words.map(|word| word.trim_matches('\''));
        if let Err(error) = command().try_get_matches_from(["zoneplan"].into_iter().chain(words)) {
            panic!("{arguments}: {error}");
        }
    }
}
