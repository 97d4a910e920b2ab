//! A finding as a compiler would show it: the cause, the place, the line, and what would work.

use annotate_snippets::{self as shown, AnnotationKind, Element, Group, Origin, Renderer, Snippet};
use zoneplan_core::Remedy;
use zoneplan_files::Span;

use super::printed::{Printed, title};
use crate::finding::{Finding, Level};

/// Wider than any excerpt, so that none is shortened.
const RENDERER: Renderer = Renderer::styled().term_width(500);

pub(super) fn render(finding: &Finding, to: &Printed) -> String {
    let colour = match finding.level {
        Level::Error | Level::Problem => shown::Level::ERROR,
        Level::Notice => shown::Level::WARNING,
        Level::Fixed | Level::WouldFix => shown::Level::NOTE,
    };
    let mut heading =
        colour.with_name(finding.level.word()).primary_title(to.one_line(&title(finding)));
    if let Some(rule) = finding.rule() {
        heading = heading.id(rule.name());
    }
    let place = finding.span.iter().flat_map(|span| quote(span, None, to));
    let related = finding.related.iter().flat_map(|(span, label)| quote(span, Some(label), to));
    let (_, remedies) = finding.cause_and_remedies();
    let remedies = remedies.iter().zip(Remedy::in_a_row(remedies)).map(|(remedy, message)| {
        let is_remark = !remedy.is_advice();
        let level = if is_remark { shown::Level::NOTE } else { shown::Level::HELP };
        level.message(to.one_line(&message))
    });
    let not_fixed = finding.not_fixed.iter();
    let not_fixed =
        not_fixed.map(|why| shown::Level::NOTE.with_name("not fixed").message(to.one_line(why)));
    let group = Group::with_title(heading).elements(place).elements(related);
    RENDERER.render(&[group.elements(remedies).elements(not_fixed)]) + "\n\n"
}

/// A place, with its line if all of that is safe to show. Only a related place has a label.
fn quote(span: &Span, label: Option<&str>, to: &Printed) -> Vec<Element<'static>> {
    let (file, label) = (to.one_line(span.file().name()), label.map(|label| to.one_line(label)));
    if let Some((position, excerpt)) = span.position().zip(span.excerpt()) {
        let [before, value, after] =
            [excerpt.before, excerpt.value, excerpt.after.trim_end()].map(|part| to.one_line(part));
        // The renderer counts the column itself, so it needs the line from its start.
        if before.chars().count() + 1 == position.column as usize {
            let kind =
                if label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
            let mark = kind.span(before.len()..before.len() + value.len()).label(label);
            let line = Snippet::source(before + &value + &after).line_start(position.line as usize);
            return vec![line.path(file).annotation(mark).into()];
        }
    }
    let (origin, address) =
        (Origin::path(file), span.address().map(|address| to.one_line(address)));
    let (origin, note) = match span.position() {
        Some(position) => {
            let origin = origin.line(position.line as usize).char_column(position.column as usize);
            (origin, label.or(address.map(|address| format!("in {address}"))))
        }
        None => (origin.section(address), label),
    };
    [origin.into()]
        .into_iter()
        .chain(note.map(|note| shown::Level::NOTE.message(note).into()))
        .collect()
}
