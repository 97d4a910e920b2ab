//! Who may use which account.

use std::collections::BTreeMap;
use std::str::FromStr;

use zoneplan_core::{InvalidValue, Name};
use zoneplan_provider::{AccountSelector, Backend};

use super::Failure;

/// What each caller may use, by a name in its certificate.
#[derive(Debug, Default)]
pub(crate) struct Callers(BTreeMap<String, Grant>);

/// The default allows nothing.
#[derive(Debug, Clone, Default)]
pub(crate) struct Grant {
    pub(crate) accounts: Vec<AccountPattern>,
    pub(crate) borrow: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum AccountPattern {
    Every,
    StartingWith(Name),
    Exactly(Name),
}

impl Callers {
    /// The name that stands for every admitted certificate, even one with no name.
    pub(crate) const EVERYONE: &str = "*";

    /// False if the caller is there already.
    pub(crate) fn add(&mut self, name: &str, grant: Grant) -> bool {
        self.0.insert(canonical(name), grant).is_none()
    }

    /// The first of a certificate's names that is listed.
    pub(crate) fn known<'a>(&self, names: &'a [String]) -> Option<&'a String> {
        names.iter().find(|name| self.0.contains_key(&canonical(name)))
    }

    /// A certificate with several names gets what any of them may use.
    pub(super) fn grant(&self, names: &[String]) -> Grant {
        let mut all = Grant::default();
        let names = names.iter().map(String::as_str).chain([Self::EVERYONE]);
        for grant in names.filter_map(|name| self.0.get(&canonical(name))) {
            all.accounts.extend_from_slice(&grant.accounts);
            all.borrow |= grant.borrow;
        }
        all
    }
}

/// Letter case matters in a URI, and not in a DNS name.
fn canonical(name: &str) -> String {
    if name.contains(':') { name.to_owned() } else { name.to_ascii_lowercase() }
}

impl Grant {
    /// The account that the caller asked for, narrowed to what it may use. It looks nothing up, so
    /// a refusal does not tell whether an account exists.
    pub(super) fn narrow(
        &self,
        backend: &Backend,
        asked: AccountSelector,
    ) -> Result<AccountSelector, Failure> {
        let accounts = match backend {
            Backend::Static(_) | Backend::Snapshot(_) => return Ok(asked),
            Backend::Live(accounts) => accounts,
        };
        match asked {
            AccountSelector::Named(ref name) if self.covers(name) => Ok(asked),
            AccountSelector::Named(_) => Err(Failure::Forbidden),
            _ if let Some(only) = accounts.only_listed().filter(|name| self.covers(name)) => {
                Ok(AccountSelector::Named(only.clone()))
            }
            AccountSelector::Only if self.covers_all() => Ok(asked),
            AccountSelector::Any if self.borrow && self.covers_all() => Ok(asked),
            // `Any` would answer as a provider's only account, and give its name.
            AccountSelector::Any if self.borrow => Ok(AccountSelector::Borrowed),
            _ => Err(Failure::Forbidden),
        }
    }

    fn covers(&self, account: &Name) -> bool {
        self.accounts.iter().any(|pattern| match pattern {
            AccountPattern::Every => true,
            AccountPattern::StartingWith(start) => account.as_str().starts_with(start.as_str()),
            AccountPattern::Exactly(name) => account == name,
        })
    }

    fn covers_all(&self) -> bool {
        self.accounts.contains(&AccountPattern::Every)
    }
}

impl FromStr for AccountPattern {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        match text.strip_suffix('*') {
            Some("") => Ok(Self::Every),
            Some(start) => start.parse().map(Self::StartingWith),
            None => text.parse().map(Self::Exactly),
        }
    }
}
