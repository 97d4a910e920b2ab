//! From what a file holds to its findings.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use zoneplan_core::{
    Check, FieldPath, KarpenterPool, KarpenterRequest, Replacements, Rule, Stage, Step, Violation,
};
use zoneplan_files::{ClusterCheck, File, Found, Request, Subject};

use crate::base::Base;
use crate::finding::{Finding, Level};
use crate::fix::Reasons;
use crate::ignoring::Ignoring;
use crate::outcome::{About, Checked, Kind, Outcome};
use crate::service::{Answer, Question, Service, Unanswered};

/// How many other machine types a problem suggests, unless its file says.
const ALTERNATIVES: u32 = 3;

/// What the user asks of a run.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// How files are read.
    pub reading: zoneplan_files::Options,
    /// The clusters are yet to be created.
    pub new: bool,
    /// The files are to be fixed, so those that do not say that they run count as new.
    pub fix: bool,
    /// A fix is only shown.
    pub dry_run: bool,
    /// Whatever was not read or not checked is a problem.
    pub strict: bool,
    /// Finding no cluster is no error.
    pub allow_empty: bool,
    /// The rules to leave out.
    pub ignore: Vec<Rule>,
    /// Starts of machine types, each with what to put in its place.
    pub replace: BTreeMap<String, String>,
    /// The IDs of zones, by their names in the user's account.
    pub zone_ids: BTreeMap<String, String>,
}

/// Checks what files hold. Several checks may be under way at once, on one thread.
pub struct Checker<S> {
    service: S,
    pub(crate) options: Options,
    base: Option<Base>,
    pub(crate) ignoring: RefCell<Ignoring>,
    pub(crate) reasons: RefCell<Reasons>,
}

impl<S: Service> Checker<S> {
    /// With a `base`, each cluster is checked as a change from it.
    pub fn new(service: S, options: Options, base: Option<Base>) -> Self {
        let ignoring = Ignoring::new(options.ignore.clone()).into();
        Self { service, options, base, ignoring, reasons: RefCell::default() }
    }

    /// Reads a file's comments on what to ignore. Call it before anything in the file is checked.
    pub fn open(&self, file: &Arc<File>) -> Outcome {
        Outcome::of(self.ignoring.borrow_mut().read_comments(file))
    }

    /// Checks one thing that was found in a file.
    pub async fn check(&self, found: &Found) -> Outcome {
        let mut outcome = match found {
            Found::Subject(subject) => self.check_subject(subject).await,
            Found::Notice(found) => Outcome::of([found.clone().into()]),
            Found::Error(error) => Outcome::of([error.clone().into()]),
            _ => Outcome { about: About::Skipped, ..Outcome::default() },
        };
        let (all, ignoring) = (outcome.findings.len(), self.ignoring.borrow());
        outcome.findings.retain(|finding| !ignoring.covers(finding));
        outcome.ignored = all - outcome.findings.len();
        for finding in &mut outcome.findings {
            if self.options.strict && finding.rule().is_some_and(Rule::is_unchecked) {
                finding.level = Level::Problem;
            }
        }
        outcome.findings.sort_by_key(Finding::line_and_column);
        outcome
    }

    async fn check_subject(&self, subject: &Subject) -> Outcome {
        let checked = match &subject.request {
            Request::Cluster(cluster) => self.check_cluster(subject, cluster).await,
            Request::Karpenter(pool) => self.check_karpenter(subject, pool).await,
            _ => {
                Err(Unanswered::Failed(format!("{} cannot be checked", subject.format.description)))
            }
        };
        let (about, mut findings) = match checked {
            Ok(mut checked) => {
                let findings = take_findings(&mut checked.answer, subject);
                (About::Checked(Box::new(checked)), findings)
            }
            Err(unanswered) if subject.cluster().is_none() => {
                (About::UncheckedKarpenterPool, errors(unanswered, subject))
            }
            Err(unanswered) => (About::UncheckedCluster, errors(unanswered, subject)),
        };
        self.reasons.borrow().add_to(&mut findings, subject);
        findings.extend(subject.notices.iter().cloned().map(Finding::from));
        let findings = findings.into_iter().map(|finding| finding.in_cluster(subject)).collect();
        Outcome { about, findings, ignored: 0 }
    }

    async fn check_cluster(
        &self,
        subject: &Subject,
        cluster: &ClusterCheck,
    ) -> Result<Checked, Unanswered> {
        let (request, stage) = (&cluster.request, self.stage(subject, cluster));
        let knows_new_nodes = stage.says_what_is_wanted() || request.existing.is_empty();
        let answer = self.ask(subject, cluster, stage, ALTERNATIVES).await?;
        let machine_types = request.machine_types().filter(|_| !self.options.replace.is_empty());
        let machine_types = machine_types.map(str::to_owned).collect();
        let kind = Kind::Cluster { knows_new_nodes };
        Ok(Checked { document: subject.document.clone(), answer, kind, machine_types })
    }

    async fn check_karpenter(
        &self,
        subject: &Subject,
        request: &KarpenterRequest,
    ) -> Result<Checked, Unanswered> {
        let mut request = request.clone();
        if let Some(Request::Karpenter(former)) =
            self.base.as_ref().and_then(|base| base.find(subject))
        {
            request.before = Some(Box::new(former.clone()));
        }
        self.add_zone_ids(&mut request.zone_ids);
        let pool = KarpenterPool::new(request).map_err(Unanswered::Malformed)?;
        let answer = self.service.check_karpenter(&subject.target, &pool).await?;
        Ok(Checked {
            document: subject.document.clone(),
            answer,
            kind: Kind::Karpenter,
            machine_types: Vec::new(),
        })
    }

    /// What a file says of its own zones comes first.
    fn add_zone_ids(&self, zone_ids: &mut BTreeMap<String, String>) {
        for (name, id) in &self.options.zone_ids {
            zone_ids.entry(name.clone()).or_insert_with(|| id.clone());
        }
    }

    pub(crate) fn stage(&self, subject: &Subject, cluster: &ClusterCheck) -> Stage {
        let request = &cluster.request;
        match (&request.stage, &self.base) {
            // Such a document is its own base.
            (stage, _) if stage.says_what_is_wanted() => stage.clone(),
            (_, Some(base)) => match base.find(subject) {
                Some(Request::Cluster(former)) => Stage::Changed(Box::new(former.request.clone())),
                // A further file for `eksctl create nodegroup`: its node pools are new, and its cluster is not.
                _ if request.leaves_zones_to_its_tool() && base.has_namesake(subject) => {
                    let mut running = request.clone();
                    running.existing.clear();
                    Stage::Changed(Box::new(running))
                }
                _ => Stage::New,
            },
            _ if self.options.new => Stage::New,
            (Stage::MaybeNew, _) if self.options.fix && !request.leaves_zones_to_its_tool() => {
                Stage::New
            }
            (stage, _) => stage.clone(),
        }
    }

    /// A base that is broken must not fail the change that repairs it, so the cluster is then new.
    pub(crate) async fn ask(
        &self,
        subject: &Subject,
        cluster: &ClusterCheck,
        stage: Stage,
        alternatives: u32,
    ) -> Result<Answer, Unanswered> {
        let ask_at = async |stage| {
            let ClusterCheck { mut request, mut replacements, .. } = cluster.clone();
            request.stage = stage;
            if request.max_alternatives == 0 {
                request.max_alternatives = alternatives;
            }
            self.add_zone_ids(&mut request.zone_ids);
            replacements.extend(self.options.replace.clone());
            let validate = &|request, rules: &_| {
                let check = Check::new(request, false, &Replacements::new(&replacements)?, rules)?;
                Ok(if self.options.fix { check.keeping_impaired_zones() } else { check })
            };
            self.service.check(Question { target: &subject.target, request, validate }).await
        };
        let base = self.base.as_ref().filter(|_| !cluster.request.stage.says_what_is_wanted());
        let mut is_base_broken = stage == Stage::New && base.is_some_and(|base| base.has_errors);
        let mut answer = ask_at(stage).await;
        if let (Err(Unanswered::Malformed(violations)), Some(_)) = (&answer, base)
            && violations.as_slice().iter().all(is_in_base)
        {
            (answer, is_base_broken) = (ask_at(Stage::New).await, true);
        }
        Ok(answer?.with_caveat(is_base_broken.then_some(
            "Some of the base could not be read, so a cluster that it has may have counted as new.",
        )))
    }
}

fn is_in_base(violation: &Violation) -> bool {
    violation.path.steps().first() == Some(&Step::Key("before".into()))
}

pub(crate) fn take_findings(answer: &mut Answer, subject: &Subject) -> Vec<Finding> {
    let verdict = &mut answer.report.verdict;
    verdict.notices.extend(answer.report.zone_loss.take());
    let problems = verdict.problems.drain(..).map(|problem| Finding::of_problem(problem, subject));
    let notices = verdict.notices.drain(..).map(|notice| Finding::of_notice(notice, subject));
    problems.chain(notices).collect()
}

fn errors(unanswered: Unanswered, subject: &Subject) -> Vec<Finding> {
    let target = &subject.target;
    match unanswered {
        Unanswered::Malformed(violations) => {
            violations.as_slice().iter().map(|violation| malformed(violation, subject)).collect()
        }
        Unanswered::UnknownProvider(remedy) => {
            let cause = format!("nothing is known of what {} offers", target.provider.value);
            vec![Finding::error(&target.provider.span, cause, Some(remedy.to_owned()))]
        }
        Unanswered::Failed(cause) => {
            vec![Finding::error(subject.span(&FieldPath::new("region")), cause, None)]
        }
    }
}

/// A violation in the file's terms, since its reader has never seen the request.
fn malformed(violation: &Violation, subject: &Subject) -> Finding {
    let Violation { path, field, description, .. } = violation;
    let in_node_pool = || {
        let request = &subject.cluster()?.request;
        let [Step::Key(list), Step::Index(index), Step::Key(key), ..] = path.steps() else {
            return None;
        };
        let name = match &**list {
            "existing" => &request.existing.get(*index)?.name,
            "pools" => &request.pools.get(*index)?.name,
            _ => return None,
        };
        Some(format!("{} {name}: {key}", subject.format.node_pool_noun))
    };
    let field = in_node_pool().unwrap_or_else(|| field.clone());
    Finding::error(subject.span(path), format!("{field}: {description}"), None)
}
