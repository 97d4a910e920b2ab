//! Validates a subject, and has the service gather its facts and judge it, as for CheckCluster.

use zoneplan_check::{Checker, Judgement, Purpose, Unjudged};
use zoneplan_core::{FactSource, Name};
use zoneplan_files::{Subject, Target};
use zoneplan_provider::AccountSelector;

use super::args::Checking;
use crate::service::{Address, CpuCost, Failure, Heading, Providers, region_names};

const DEFAULT_CREDENTIALS: &str = "The default credentials answered, also where a cluster names \
                                   its own account: pass --accounts to ask with others.";

pub(super) struct Judge<'a> {
    pub(super) checker: Checker,
    pub(super) providers: Providers,
    pub(super) flags: &'a Checking,
    /// There is an accounts file, in which the accounts that files name can be found.
    pub(super) knows_accounts: bool,
}

impl Judge<'_> {
    pub(super) async fn judge(
        &self,
        subject: &Subject,
        purpose: Purpose,
    ) -> Result<(Judgement, Heading), Unjudged> {
        let (target, provider) = (&subject.target, &subject.target.provider.value);
        let region = target.region.as_ref();
        let region = region.map(|region| region_names::real(provider, region.value.clone()));
        let settings = match self.providers.get(provider) {
            Some(known) => &known.settings,
            // Without a region, nobody is asked.
            None if region.is_none() => &Default::default(),
            None => return Err(self.unknown(provider)),
        };
        let validated = self.checker.validate(subject, region.as_deref(), settings, purpose);
        let mut caveats = Vec::from_iter(validated.as_ref().ok().and_then(|(_, caveat)| *caveat));
        let check = validated.map(|(check, _)| check);

        let judged = if let Some(region) = &region {
            let account = self.account(target);
            let address = Address { provider, region, account, unnamed: AccountSelector::Any };
            let cost = subject.cluster().map(|cluster| CpuCost::of_cluster(&cluster.request));
            self.providers.check_document(address, cost.unwrap_or_default(), check).await
        } else {
            self.providers.check_anywhere(provider, &check.map_err(Unjudged::Malformed)?).await
        };
        let (report, heading) = judged.map_err(|failure| match failure {
            Failure::Invalid(violations) => Unjudged::Malformed(violations),
            other => Unjudged::Failed(other.to_string()),
        })?;

        let names_an_account = target.account.is_some() || target.subscription.is_some();
        if names_an_account && heading.facts == FactSource::OwnAccount && !self.knows_accounts {
            caveats.push(DEFAULT_CREDENTIALS);
        }
        Ok((Judgement { report, source: heading.facts, caveats }, heading))
    }

    /// Blank if any of the provider's accounts may answer.
    pub(super) fn account<'a>(&'a self, target: &'a Target) -> &'a str {
        let named = target.account.as_ref().filter(|_| self.knows_accounts);
        let chosen = self.flags.account.as_ref().map(Name::as_str);
        chosen.or(named.map(|account| account.value.as_str())).unwrap_or_default()
    }

    fn unknown(&self, provider: &str) -> Unjudged {
        Unjudged::UnknownProvider(match self.providers.plugins.get(provider) {
            Some(_) => "Pass --live to ask it with your default credentials",
            None => "List its regions and zones in a providers file, and pass --providers",
        })
    }
}
