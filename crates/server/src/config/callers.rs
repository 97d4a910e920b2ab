//! The accounts file's `callers`.

use zoneplan_files::yaml::{Field, fold};

use crate::service::{AccountPattern, Callers, Grant};

pub(super) fn read(section: Field<'_>) -> Callers {
    if !section.is_present() {
        section.error("must be a list; write [] to let no caller use an account");
    }
    let mut callers = Callers::default();
    for entry in section.as_list() {
        let (mut name, mut grant) = (None, Grant::default());
        for field in entry.fields() {
            match fold(field.key).as_str() {
                "name" => name = field.as_text(),
                "accounts" => grant.accounts = field.as_list().filter_map(pattern).collect(),
                "borrow" => grant.borrow = field.as_flag().unwrap_or_default(),
                _ => field.error("is not a key of a caller, which may have name, accounts, borrow"),
            }
        }
        match name {
            None | Some("") => entry.error("needs a name: a DNS or URI name in its certificate"),
            Some(name) if name != Callers::EVERYONE && name.contains('*') => {
                entry.error("its name must be whole, or just \"*\" for every caller")
            }
            Some(name) if !callers.add(name, grant) => {
                entry.error(format_args!("{name:?} is listed twice"));
            }
            Some(_) => {}
        }
    }
    callers
}

fn pattern(item: Field<'_>) -> Option<AccountPattern> {
    let text = item.as_text()?;
    // A name may hold either, but here it would be a mistake that allows nothing, in silence.
    if text.strip_suffix('*').unwrap_or(text).contains(['*', ',']) {
        item.error("must be one account's name, or the start of names and then \"*\"");
        return None;
    }
    item.check(text.parse())
}
