//! An account in us-east-2, and a run of `zoneplan check` without its I/O.

use std::borrow::Cow;
use std::sync::Arc;

use futures::FutureExt;
use serde_json::{Value, json};
use zoneplan_check::{
    Base, Checker, Fix, Judgement, Options, Outcome, Output, Printed, Printer, Purpose, Status,
    Unjudged,
};
use zoneplan_core::{
    Availability, Budget, CheckReport, Conventions, Draw, FactSource, Facts, NetworkInterfaces,
    Node, Offered, Platform, ProviderSettings, Quota, QuotaRules, QuotaTable, Quotas,
    Specification, Subnet, SubnetCni, Zone, ZoneName, ZoneNames, Zones,
};
use zoneplan_files::{File, Found, Readers, Subject};

pub(crate) const LETTERS: [char; 4] = ['a', 'b', 'c', 'd'];

/// Each type has two vCPUs, starts with two addresses, and is offered in the zones that its name ends with.
pub(crate) const TYPES: [&str; 5] = ["m1.abcd", "m1.abc", "m1.bcd", "m1.ac", "m1.d"];

/// It has the subnet `subnet-a` in the zone us-east-2a, and so on.
#[derive(Debug, Clone)]
pub(crate) struct Account {
    pub(crate) free_addresses: [u32; 4],
    pub(crate) free_vcpus: u32,
    pub(crate) impaired: Option<char>,
}

impl Default for Account {
    fn default() -> Self {
        Self { free_addresses: [10_000; 4], free_vcpus: 1_000, impaired: None }
    }
}

fn zone(letter: char) -> ZoneName {
    format!("us-east-2{letter}").parse().unwrap()
}

#[derive(Debug)]
struct OneQuota;

impl QuotaRules for OneQuota {
    fn draws(&self, node: Node<'_>, _: &QuotaTable) -> Vec<Draw> {
        vec![Draw::new("vcpus", node.vcpus())]
    }
}

impl Account {
    fn facts(&self) -> Facts {
        let zones = LETTERS.map(|letter| {
            let mut zone = Zone::new(zone(letter));
            zone.unavailable = self.impaired == Some(letter);
            zone
        });
        let offered =
            TYPES.map(|name| (name.parse().unwrap(), name[3..].chars().map(zone).collect()));
        let mut size = Specification::new(2, 8_192);
        size.network_interfaces = Some(NetworkInterfaces { count: 2, addresses_each: 2 });
        let sizes = TYPES.map(|name| (name.parse().unwrap(), size.clone()));
        let subnets = LETTERS.into_iter().zip(self.free_addresses).map(|(letter, free)| {
            Subnet::new(
                format!("subnet-{letter}").parse().unwrap(),
                zone(letter),
                "vpc-1",
                Some(free),
            )
        });
        let quota = Quota::new("vCPUs", Some(1_000), 1_000 - self.free_vcpus);
        let quotas = Quotas {
            table: Arc::new([("vcpus".into(), quota)].into()),
            rules: Arc::new(OneQuota),
            failure: None,
        };
        let availability = Availability::from(Offered::from(offered));
        Facts {
            specifications: Ok(Arc::new(sizes.into())),
            subnets: Ok(subnets.map(|subnet| (subnet.id.clone(), subnet)).collect()),
            quotas: Ok(quotas),
            ..Facts::new(
                FactSource::OwnAccount,
                Zones::new(zones).unwrap(),
                availability,
                zoneplan_core::Unread::NotAsked,
            )
        }
    }

    fn judge(
        &self,
        checker: &Checker,
        subject: &Subject,
        purpose: Purpose,
    ) -> Result<Judgement, Unjudged> {
        let mut aws = Conventions::default();
        (aws.zone_names, aws.zonal_subnets) = (ZoneNames::Appended, true);
        (aws.managed_platform, aws.reserved_addresses) = (Some(Platform::Eks), 5);
        aws.subnet_cni = Some(SubnetCni::AmazonVpc);
        let rules = ProviderSettings::new(aws, Vec::new(), Vec::new()).into();
        let region = subject.target.region.as_ref().map(|region| &*region.value);
        let (check, caveat) =
            checker.validate(subject, region, &rules, purpose).map_err(Unjudged::Malformed)?;
        let report = check.run(&self.facts(), &Budget::default());
        let report = report.map_err(|error| Unjudged::Failed(error.to_string()))?;
        Ok(Judgement { report, source: FactSource::OwnAccount, caveats: Vec::from_iter(caveat) })
    }

    /// With the file as the fix would save it.
    fn fix(&self, checker: &Checker, old: &Arc<File>) -> (Outcome, Option<Arc<File>>) {
        let report = async |subject: &Subject| {
            Some(self.judge(checker, subject, Purpose::Trial).ok()?.report)
        };
        let fix = Fix::find(checker, old, report).now_or_never().unwrap();
        let new = fix.new_text().map(|text| file(old.name(), text));
        (fix.finish(Ok(())), new)
    }
}

fn response(CheckReport { verdict, .. }: CheckReport) -> Value {
    let problems = verdict.problems.iter().map(|found| {
        let zones = Vec::from_iter(found.zones.iter().map(ZoneName::as_str));
        let node_pool = found.node_pool.as_ref().map(|name| name.as_str());
        json!({"rule": found.rule.name(), "nodePool": node_pool, "zones": zones})
    });
    let notices = verdict.notices.iter().map(|found| json!({"rule": found.rule.name(), "kind": 1}));
    json!({"problems": Vec::from_iter(problems), "notices": Vec::from_iter(notices)})
}

/// An eksctl file whose `rest` starts on line 4. `2a` stands for `us-east-2a`.
pub(crate) fn eksctl(rest: &str) -> String {
    let rest = LETTERS.iter().chain(&['z']).fold(rest.to_owned(), |text, letter| {
        text.replace(&format!("2{letter}"), &format!("us-east-2{letter}"))
    });
    format!(
        "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\n\
         metadata: {{name: shop, region: us-east-2}}\n{rest}\n"
    )
}

pub(crate) fn file(name: &str, text: &str) -> Arc<File> {
    Arc::new(File::new(name, text))
}

pub(crate) struct Run {
    pub(crate) account: Account,
    pub(crate) options: Options,
    pub(crate) base: Option<Base>,
    pub(crate) output: Output,
}

/// What a run printed, without colours, and its file afterwards.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) out: String,
    pub(crate) err: String,
    pub(crate) status: Status,
    pub(crate) text: String,
}

impl Run {
    pub(crate) fn new(output: Output, set: impl FnOnce(&mut Options)) -> Self {
        let mut options = Options::default();
        set(&mut options);
        Self { account: Account::default(), options, base: None, output }
    }

    pub(crate) fn on(self, account: &Account) -> Self {
        Self { account: account.clone(), ..self }
    }

    pub(crate) fn check(self, text: &str) -> Ran {
        self.check_file(file("a.yaml", text))
    }

    pub(crate) fn check_file(self, mut file: Arc<File>) -> Ran {
        let Self { account, options, base, output } = self;
        let mut printer = Printer::new(output, &options, |text| Cow::Borrowed(text));
        let (checker, mut printed) = (Checker::new(options.clone(), base), Vec::new());
        if options.fix {
            let (outcome, saved) = account.fix(&checker, &file);
            printed.push(printer.print(outcome));
            file = saved.filter(|_| !options.dry_run).unwrap_or(file);
        }
        printed.push(printer.print(checker.open(&file)));
        let mut readers = Readers::new(options.reading);
        let found = Vec::from_iter(readers.read(&file));
        for found in found.into_iter().chain(readers.finish()) {
            let mut outcome = match &found {
                Found::Subject(subject) => {
                    checker.place(subject, account.judge(&checker, subject, Purpose::Report))
                }
                other => checker.pass_on(other),
            };
            if output == Output::Json {
                outcome.respond(response);
            }
            printed.push(printer.print(outcome));
        }
        let (last, status) = printer.finish();
        printed.push(last);
        let all = |part: fn(&Printed) -> &str| plain(&String::from_iter(printed.iter().map(part)));
        Ran { out: all(|one| &one.out), err: all(|one| &one.err), status, text: file.text().into() }
    }
}

impl Ran {
    /// Each finding of a run that prints text, as `problem[type-not-in-zone]`.
    pub(crate) fn headings(&self) -> Vec<&str> {
        let lines = self.out.lines().filter_map(|line| Some(line.split_once(": ")?.0));
        lines.filter(|start| start.ends_with(']') && !start.contains(' ')).collect()
    }

    #[track_caller]
    pub(crate) fn assert_says(&self, words: &str) {
        let Self { out, err, .. } = self;
        assert!(out.contains(words) || err.contains(words), "{words:?} is not in:\n{out}{err}");
    }
}

fn plain(styled: &str) -> String {
    let mut parts = styled.split('\u{1b}');
    let first = parts.next().unwrap();
    [first].into_iter().chain(parts.map(|part| part.split_once('m').unwrap().1)).collect()
}
