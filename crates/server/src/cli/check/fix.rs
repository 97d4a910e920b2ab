//! `--fix`: saves a fixed file, or shows how it would change.

use std::io;

use zoneplan_check::{Checker, diff};

use super::input::Input;
use super::rewrite;
use super::service::LocalService;
use super::terminal::Terminal;

pub(super) async fn fix(
    checker: &Checker<LocalService<'_>>,
    input: &Input,
    is_dry_run: bool,
    terminal: &mut Terminal,
) {
    // The check that follows says why a file cannot be read.
    let Ok(file) = input.read() else { return };
    let old = file.text();
    let save = |new: &str| match (input.path(), is_dry_run) {
        (Some(path), false) => rewrite::rewrite(path, old, new),
        (None, false) => Err(io::Error::other("it is no file: save it as one, or pass --dry-run")),
        (path, true) => {
            let mark = &*path.map_or(Ok(String::new()), |path| rewrite::prefix(path, old))?;
            terminal.diff(&diff(&input.name, &[mark, old].concat(), &[mark, new].concat()));
            Ok(())
        }
    };
    let outcome = checker.fix(&file, save).await;
    terminal.print(outcome);
}
