//! Validates a subject, and has the best source of facts judge it, as for CheckCluster.

use zoneplan_check::{Checker, Judgement, Purpose, Unjudged};
use zoneplan_core::{
    Cluster, FactSource, FieldPath, Finding, Name, Rule, Violations, edit_distance,
};
use zoneplan_files::{CLOUDS, Subject, Target};
use zoneplan_provider::{AccountSelector, Backend};

use super::args::Checking;
use crate::config::settings;
use crate::service::{
    Address, CpuCost, Failure, Heading, Providers, region_names, unchecked_offerings,
};

const DEFAULT_CREDENTIALS: &str = "The default credentials answered, also where a cluster names \
                                   its own account: pass --accounts to ask with others.";
const OTHER_CLOUD: &str =
    "A region that was given is spelt as another cloud's, so some NodePools got none.";

/// All that can tell what a region offers.
pub(super) struct Backends {
    /// The clouds, and the providers file's static zones.
    pub(super) asked: Providers,
    pub(super) snapshots: Providers,
    pub(super) is_live: bool,
    /// There is an accounts file, in which the accounts that files name can be found.
    pub(super) knows_accounts: bool,
}

pub(super) struct Judge<'a> {
    pub(super) checker: Checker,
    pub(super) sources: &'a Backends,
    pub(super) flags: &'a Checking,
    /// What the settings say of the files at hand.
    pub(super) cluster: Option<&'a settings::Cluster>,
}

impl Judge<'_> {
    pub(super) async fn judge(
        &self,
        subject: &Subject,
        purpose: Purpose,
    ) -> Result<(Judgement, Heading), Unjudged> {
        let (Backends { asked, snapshots, .. }, target) = (self.sources, &subject.target);
        let (provider, region) = (&*target.provider.value, target.region.as_ref());
        let region = region.map(|region| region_names::real(provider, region.value.clone()));
        let (settings, mut caveats) = (asked.settings(provider), Vec::new());
        let mut validate = || {
            let (check, caveat) =
                self.checker.validate(subject, region.as_deref(), &settings, purpose)?;
            caveats.extend(caveat);
            Ok::<_, Violations>(check)
        };
        let cost = subject.cluster().map(|cluster| CpuCost::of_cluster(&cluster.request));
        let (cost, account) = (cost.unwrap_or_default(), self.account(target));
        let address = |region| Address { provider, region, account, unnamed: AccountSelector::Any };

        let known = region.as_deref().filter(|region| *region != Cluster::UNKNOWN_REGION);
        let mut judged = None;
        if let Some(region) = known.filter(|_| asked.get(provider).is_some()) {
            judged = Some(asked.check_document(address(region), cost, validate()).await);
        }
        let mut why_unasked = self.sources.is_live.then(|| "this build cannot ask it".to_owned());
        // Whoever names a snapshot would rather have its answer than none.
        if let Some(Err(Failure::Provider(error))) = &judged
            && self.has_named_snapshot(provider)
        {
            (why_unasked, judged) = (Some(error.to_string()), None);
        }
        let judged = match (judged, known.filter(|_| snapshots.get(provider).is_some())) {
            (Some(judged), _) => judged,
            (None, Some(region)) => {
                let mut judged = snapshots.check_document(address(region), cost, validate()).await;
                if let (Ok((report, _)), Some(why)) = (&mut judged, why_unasked) {
                    let cause = format!("A snapshot answered in the place of {provider}: {why}");
                    report.verdict.extend([Finding::new(
                        Rule::OfferingsUnchecked,
                        FieldPath::new("region"),
                        cause,
                    )]);
                }
                judged
            }
            (None, None) => {
                let (check, notice) =
                    (validate().map_err(Unjudged::Malformed)?, self.why_anywhere(subject)?);
                snapshots.check_anywhere(provider, cost, check, notice).await
            }
        };
        let (report, heading) = judged.map_err(|failure| match failure {
            Failure::Invalid(violations) => Unjudged::Malformed(violations),
            other => Unjudged::Failed(other.to_string()),
        })?;

        let names_an_account =
            self.named_account(target).is_some() || target.subscription.is_some();
        if names_an_account
            && heading.facts == FactSource::OwnAccount
            && !self.sources.knows_accounts
        {
            caveats.push(DEFAULT_CREDENTIALS);
        }
        if region.is_none() && !self.checker.options.reading.regions.is_empty() {
            caveats.push(OTHER_CLOUD);
        }
        Ok((Judgement { report, source: heading.facts, caveats }, heading))
    }

    /// Blank if any of the provider's accounts may answer.
    pub(super) fn account<'a>(&'a self, target: &'a Target) -> &'a str {
        let named = self.named_account(target).filter(|_| self.sources.knows_accounts);
        self.flags.account.as_ref().map(Name::as_str).or(named).unwrap_or_default()
    }

    fn named_account<'a>(&'a self, target: &'a Target) -> Option<&'a str> {
        let of_settings = self.cluster.and_then(|cluster| cluster.account.as_ref());
        of_settings.map(Name::as_str).or(target.account.as_ref().map(|it| it.value.as_str()))
    }

    fn has_named_snapshot(&self, provider: &str) -> bool {
        let backend = self.sources.snapshots.get(provider).map(|it| &it.backend);
        matches!(backend, Some(Backend::Snapshot(it)) if !it.account_names.are_unvouched)
    }

    /// The notice for a subject that is checked in no region. A NodePool needs none for that alone.
    fn why_anywhere(&self, subject: &Subject) -> Result<Option<Finding>, Unjudged> {
        let (Backends { asked, snapshots, .. }, Target { provider, region, .. }) =
            (self.sources, &subject.target);
        let provider = &provider.value.to_ascii_lowercase();
        let is_known = asked.get(provider).or(snapshots.get(provider)).is_some();
        let is_meant = |cloud: &&str| edit_distance(provider, cloud, 1) == Some(1);
        if let Some(cloud) = CLOUDS.into_iter().find(is_meant).filter(|_| !is_known) {
            let description = format_args!("{provider:?} is not known: the nearest is {cloud}");
            return Err(Unjudged::Malformed(Violations::of("provider", description)));
        }
        let (why, remedy) = match region {
            None if snapshots.get(provider).is_some() => return Ok(None),
            None => (
                format!("no region is given, and {provider} has no snapshot"),
                "Pass --region with --live, or pass --snapshot",
            ),
            Some(region) if region.value == Cluster::UNKNOWN_REGION => (
                "the region is a placeholder".to_owned(),
                "Pass --region, or give the cluster a `region` in .zoneplan.yaml",
            ),
            Some(_) if CLOUDS.contains(&&**provider) => {
                (format!("nothing is known of {provider}"), "Pass --live or --snapshot")
            }
            Some(_) => (
                format!("nothing is known of {provider}"),
                "List its regions and zones in a providers file, and pass --providers",
            ),
        };
        Ok(Some(unchecked_offerings(&why, remedy)))
    }
}
