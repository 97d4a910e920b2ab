//! `--fix`: judges each trial of a file, and then saves the file or shows how it would change.

use std::io;

use zoneplan_check::{Fix, Purpose, diff};
use zoneplan_files::Subject;

use super::input::Input;
use super::judge::Judge;
use super::rewrite;
use super::terminal::Terminal;

pub(super) async fn fix(judge: &Judge<'_>, input: &Input, terminal: &mut Terminal) {
    // The check that follows says why a file cannot be read.
    let Ok(file) = input.read() else { return };
    if let Some(path) = input.path().filter(|_| !judge.flags.dry_run) {
        rewrite::remove_draft(path);
    }
    let report =
        async |subject: &Subject| Some(judge.judge(subject, Purpose::Trial).await.ok()?.0.report);
    let fix = Fix::find(&judge.checker, &file, report).await;

    let old = file.text();
    let save = |new| match (input.path(), judge.flags.dry_run) {
        _ if !input.variables.is_empty()
            && !input.read_as_written().is_ok_and(|written| written.text() == old) =>
        {
            Err(io::Error::other(
                "it is checked with its variables filled in, so change its zones by hand",
            ))
        }
        (Some(path), false) => rewrite::rewrite(path, old, new),
        (None, false) => Err(io::Error::other("it is no file: save it as one, or pass --dry-run")),
        (path, true) => {
            let mark = &*path.map_or(Ok(String::new()), |path| rewrite::prefix(path, old))?;
            terminal.diff(&diff(&input.name, &[mark, old].concat(), &[mark, new].concat()));
            Ok(())
        }
    };
    let saved = fix.new_text().map_or(Ok(()), save);
    terminal.print(fix.finish(saved));
}
