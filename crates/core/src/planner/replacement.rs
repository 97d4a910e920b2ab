//! A pool that takes over the zones of the one that it replaces.

use super::options::Options;
use super::{Draft, running};
use crate::constraints::Reason;
use crate::findings::{Problem, Rule};
use crate::names::{Name, ZoneName};
use crate::request::Existing;

/// The way out of a change that running node pools cannot take.
pub(crate) fn advice(pool: &Name, running: &Existing) -> String {
    // Once the pool is left out, nothing else would tell whose the node pool is.
    let claim = match running.pool.is_none() && running.name != *pool {
        true => format!("Give its node pools `pool: {pool}` in `existing`. "),
        false => String::new(),
    };
    format!(
        "{claim}Add a pool of another name with `replaces: {pool}`, so that it gets the same zones, then remove this one"
    )
}

impl Options<'_> {
    /// Holds the pool to the `zones` that it takes over, in which it has no choice.
    pub(super) fn check_inherited_zones(&self, zones: &[ZoneName], draft: &mut Draft<'_>) {
        let Some(old) = self.pool.replaces.as_ref().filter(|_| !zones.is_empty()) else { return };
        let (constraints, index, pool) = (&self.constraints, self.index(), &self.pool.name);
        let (verdict, here) = (&mut draft.verdict, index.set_of(zones));
        draft.awaited |= (here & index.unreachable) - index.unavailable;

        let lacking = self.without_hardware(zones);
        if !lacking.is_empty() {
            let subject = format!("Pool {pool} replaces {old}, which");
            let problem = self
                .not_offered_in(&subject, lacking, " and volumes cannot leave a zone")
                .remedy("Choose another machine type, or leave out `replaces` and move the data");
            verdict.problems.push(problem);
        }
        for (rule, reason) in [
            (Rule::ZoneUnavailable, Reason::Unavailable),
            (Rule::ZoneWithoutSubnet, Reason::NoSubnet),
        ] {
            let blamed = here & constraints.ruled_out_by(reason);
            if !blamed.is_empty() {
                let clause = constraints.clause(reason, blamed);
                let cause = format!("Pool {pool} takes the zones of {old}, but {clause}");
                let problem =
                    self.problem(rule, cause, self.usable).remedy(constraints.remedy(reason));
                verdict.problems.push(Problem { zones: index.names(blamed), ..problem });
            }
        }
        let opening = format_args!("Pool {pool} follows {old} into");
        verdict.notices.extend(self.retained_in(&opening, zones));
    }

    /// Those of `zones` that do not offer the pool's hardware.
    pub(super) fn without_hardware(&self, zones: &[ZoneName]) -> Vec<ZoneName> {
        let mut lacking = running::outside(self.index(), self.constraints.offered(), zones);
        // Another region's zone is a problem of its own.
        lacking.retain(|zone| !self.constraints.context.is_foreign(zone));
        lacking
    }
}

impl Draft<'_> {
    /// A misspelt `replaces` would otherwise leave the new pool's zones to chance, in silence.
    pub(super) fn note_unmatched_replacements(&mut self) {
        for pool in self.context.cluster.pools.iter().filter(|pool| pool.replaces_nothing) {
            let Some(old) = &pool.replaces else { continue };
            let cause = format!(
                "Pool {} replaces {old}, which matches no existing node pool, so it takes over no zones",
                pool.name
            );
            self.verdict.note(Rule::Unmatched, Some(&pool.name), cause);
        }
    }
}
