//! Labels and values that Karpenter would take in silence, and that were not meant.

use super::labels::Value;
use super::offers::{Column, KarpenterOffers};
use super::request::Karpenter;
use super::requirement::{Requirement, Test};
use crate::field_path::FieldPath;
use crate::findings::{Finding, Remedy, Rule};
use crate::near::edit_distance;

/// Labels of which only a running account knows the values.
const DOMAINS: [&str; 3] =
    ["karpenter.k8s.aws/", "karpenter.azure.com/", "eks.amazonaws.com/instance-"];

/// What EC2 and `uname` call the architectures, and what Kubernetes does.
const SYNONYMS: [(&str, &str); 2] = [("x86_64", "amd64"), ("aarch64", "arm64")];

/// The one of `known` that `text` was probably meant to be.
pub(super) fn nearest<'k>(text: &str, known: impl Iterator<Item = &'k str>) -> Option<&'k str> {
    let most = (text.len() / 3).min(2);
    let scored = known.filter_map(|other| Some((edit_distance(text, other, most)?, other)));
    scored.min().map(|(_, other)| other)
}

/// For a requirement on a label that is not worked out. Most are the user's own, and need no notice.
pub(super) fn unknown_key(
    offers: &KarpenterOffers,
    name: &str,
    requirement: &Requirement,
) -> Option<Finding> {
    let key = &requirement.key;
    let of_another = Karpenter::ALL.into_iter().find_map(|other| key.strip_prefix(other.prefix()));
    let translated = of_another
        .map_or_else(|| key.clone(), |label| format!("{}{label}", offers.karpenter.prefix()));
    // The right name under the wrong one of the well-known domains.
    let namesake = || {
        let (domain, label) = key.split_once('/')?;
        let is_well_known = domain.ends_with("kubernetes.io") || domain.starts_with("karpenter.");
        offers.keys().find(|known| is_well_known && known.rsplit('/').next() == Some(label))
    };
    Some(match nearest(&translated, offers.keys()).or_else(namesake) {
        Some(meant) => {
            let cause = format!(
                "NodePool {name} is not narrowed by {key}, which is no label of a machine type"
            );
            Finding::new(Rule::MisspeltLabel, requirement.field.clone(), cause)
                .remedy(format!("The nearest spelling is {meant}"))
        }
        None if DOMAINS.iter().any(|domain| key.starts_with(domain)) => {
            unchecked(name, requirement)
        }
        None => return None,
    })
}

pub(super) fn unchecked(name: &str, requirement: &Requirement) -> Finding {
    let cause = format!(
        "NodePool {name} was not checked against {requirement}: that label's values are not known"
    );
    Finding::new(Rule::LabelUnchecked, requirement.field.clone(), cause)
}

/// A value that no type has, beside the one that it is nearly.
pub(super) struct Misspelt<'a> {
    pub(super) field: FieldPath,
    requirement: &'a Requirement,
    value: &'a str,
    meant: &'a str,
}

impl<'a> Misspelt<'a> {
    /// A list with more than a few is not one of typos.
    const MOST_TRIED: usize = 10;

    pub(super) fn find(requirement: &'a Requirement, column: &'a Column) -> Vec<Self> {
        let is_list = matches!(requirement.test, Test::In(_) | Test::NotIn(_));
        if !is_list || column.distinct.contains(&Value::Unknown) {
            return Vec::new();
        }
        let is_unknown = |(_, value): &(usize, &String)| {
            value.parse::<i64>().is_err() && column.known_values().all(|known| known != *value)
        };
        let unknown =
            requirement.values.iter().enumerate().filter(is_unknown).take(Self::MOST_TRIED);
        let misspelt = |(index, value): (usize, &'a String)| {
            let synonym = SYNONYMS.iter().find(|(other, _)| other.eq_ignore_ascii_case(value));
            let meant =
                nearest(synonym.map_or(value.as_str(), |&(_, name)| name), column.known_values())?;
            Some(Self {
                field: requirement.field.key("values").index(index),
                requirement,
                value,
                meant,
            })
        };
        unknown.filter_map(misspelt).collect()
    }

    pub(super) fn remedy(&self) -> Remedy {
        format!("The nearest spelling of {} is {}", self.value, self.meant).into()
    }

    pub(super) fn notice(&self, name: &str) -> Finding {
        let cause = format!(
            "NodePool {name} lists the {} {}, which no known type has",
            self.requirement.short_key(),
            self.value
        );
        Finding::new(Rule::MisspeltLabel, self.field.clone(), cause)
            .remedy(format!("The nearest spelling is {}", self.meant))
    }
}
