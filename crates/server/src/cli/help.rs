//! What the command line says about itself: `--help` and shell completions.

use clap::builder::StyledStr;
use clap::{Arg, Command, CommandFactory, FromArgMatches};
use clap_complete::Shell;

use super::args::Cli;

/// What each example does, and its arguments. The first of those names the command that shows it.
const EXAMPLES: &[(&str, &str)] = &[
    ("Serve the built-in snapshot of AWS on 127.0.0.1:50051", "serve"),
    (
        "Ask the clouds, and serve metrics",
        "serve --providers providers.yaml --ops-listen 127.0.0.1:9090",
    ),
    ("Check an eksctl file against the built-in snapshot", "check examples/eksctl.yaml"),
    (
        "Ask your own account about a folder of clusters yet to be created",
        "check --live --new clusters/",
    ),
    (
        "Check what a branch changes, in a workflow",
        "check --live --base origin/main -o github clusters/",
    ),
    ("Write zones that work into the file", "check --live --fix cluster.yaml"),
    (
        "Find the problems that moving from m5 to m7i would cause",
        "check --replace m5.=m7i. fleet.yaml",
    ),
    ("Look up the rule that a finding names", "rules type-not-in-zone"),
    ("Draw a plan from the built-in snapshot", "plan examples/cluster.yaml"),
    ("Ask the cloud, and print JSON", "plan cluster.yaml --live -o json"),
    ("Find the regions that can hold some pools", "regions examples/regions.yaml"),
    ("Find stand-ins that three zones offer", "types us-east-2 --like m6i.xlarge --min-zones 3"),
    ("Ask your own account where a family is offered", "types eu-west-1 'g6*' --live"),
    ("Spread Kafka's brokers over their zones", "spread examples/strimzi/spread.request.yaml"),
    (
        "Try the files before a server gets them",
        "check-config --providers providers.yaml --accounts accounts.yaml",
    ),
    (
        "Record one region, for use with --snapshot",
        "snapshot aws.json.gz --provider aws --regions eu-west-1",
    ),
    ("For bash", "completions bash > ~/.local/share/bash-completion/completions/zoneplan"),
    ("For zsh, with ~/.zfunc in its fpath", "completions zsh > ~/.zfunc/_zoneplan"),
    ("For fish", "completions fish > ~/.config/fish/completions/zoneplan.fish"),
];

/// The commands whose first example `zoneplan --help` shows.
const FIRST_STEPS: [&str; 3] = ["check", "plan", "serve"];

/// Reads the program's arguments, or prints the help or the mistake and exits.
pub(super) fn parse() -> Cli {
    Cli::from_arg_matches(&command().get_matches()).unwrap_or_else(|error| error.exit())
}

pub(super) fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "zoneplan", &mut script);
    String::from_utf8_lossy(&script).trim_end().to_owned()
}

fn command() -> Command {
    let first_steps = FIRST_STEPS.iter().filter_map(|name| examples(name).next());
    // Each flag of the root may also follow a command.
    let mut root =
        Cli::command().mut_args(|flag| flag.global(true)).after_help(section(first_steps));
    // This copies them to each command, where they can then be hidden.
    root.build();
    root.mut_subcommands(|command| {
        let name = command.get_name().to_owned();
        let command = command.after_help(section(examples(&name)));
        command.mut_args(|flag| if is_ignored_by(&name, &flag) { flag.hide(true) } else { flag })
    })
}

/// Every command accepts every global flag, but its help lists only those that it reads.
fn is_ignored_by(command: &str, flag: &Arg) -> bool {
    match command {
        "serve" | "check-config" => false,
        "completions" | "rules" => flag.is_global_set(),
        _ => flag.get_help_heading() == Some("Serving"),
    }
}

fn examples(command: &str) -> impl Iterator<Item = &(&str, &str)> {
    EXAMPLES.iter().filter(move |(_, arguments)| arguments.split(' ').next() == Some(command))
}

fn section<'a>(examples: impl Iterator<Item = &'a (&'a str, &'a str)>) -> StyledStr {
    let heading = *clap::builder::Styles::default().get_header();
    let examples: Vec<String> = examples
        .map(|(purpose, arguments)| format!("  # {purpose}\n  zoneplan {arguments}"))
        .collect();
    format!("{heading}Examples:{heading:#}\n{}", examples.join("\n\n")).into()
}

#[cfg(test)]
mod tests;
