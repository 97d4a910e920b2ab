//! A fake EC2, for what moto lacks: pages, faults, Local Zones and accounts that differ.

use std::collections::BTreeMap;

use axum::http::StatusCode;
use zoneplan_core::{Offerings, Region, Zone, Zones};

use crate::fake::{Call, Cloud, Fault, page};

pub const OFFERINGS: &str = "DescribeInstanceTypeOfferings";
pub const ZONES: &str = "DescribeAvailabilityZones";

pub type Regions = BTreeMap<Region, Offerings>;

pub struct Ec2 {
    pub regions: Regions,
    /// What these access keys see instead.
    pub accounts: BTreeMap<String, Regions>,
    pub page_size: usize,
}

impl Ec2 {
    pub fn new(regions: Regions) -> Self {
        Self { regions, accounts: BTreeMap::new(), page_size: 1_000 }
    }

    /// Two regions with zones a to e, which have these IDs. Zone e is impaired, and there is a Local Zone.
    pub fn small(ids: [u8; 5]) -> Regions {
        let region = |name: &str| {
            let zone = |suffix: &str| format!("{name}{suffix}").parse().unwrap();
            let suffixes = ["a", "b", "c", "d", "e", "-bos-1a"];
            let zones = suffixes.into_iter().zip(ids.into_iter().chain([9])).map(|(suffix, id)| {
                let mut zone = Zone::new(zone(suffix));
                zone.id = Some(format!("id-az{id}").parse().unwrap());
                (zone.unavailable, zone.special) = (suffix == "e", suffix == "-bos-1a");
                zone
            });
            let offer = |name: &str, zones: &[&str]| {
                (name.parse().unwrap(), zones.iter().map(|suffix| zone(suffix)).collect())
            };
            let common = (1..=5).map(|number| offer(&format!("m{number}.large"), &suffixes));
            let machine_types = common.chain([offer("g1.large", &["c", "d"])]).collect();
            (name.parse().unwrap(), Offerings { zones: Zones::new(zones).unwrap(), machine_types })
        };
        [region("us-east-1"), region("us-west-2")].into()
    }

    fn offerings(&self, region: &Offerings, call: &Call) -> String {
        assert_eq!(call.parameters["LocationType"], "availability-zone");
        let values = call.parameters.iter().filter(|(key, _)| key.starts_with("Filter.1.Value."));
        let wanted: Vec<&str> = values.map(|(_, value)| value.as_str()).collect();
        assert!(wanted.len() <= 200, "EC2 takes 200 filter values");
        let types = region
            .machine_types
            .iter()
            .filter(|(name, _)| wanted.is_empty() || wanted.contains(&name.as_str()));
        let rows: Vec<String> = types
            .flat_map(|(name, zones)| zones.iter().map(move |zone| format!("<item><instanceType>{name}</instanceType><location>{zone}</location></item>")))
            .collect();
        let (rows, next) = page(&rows, self.page_size, call.parameters.get("NextToken"));
        let next = next.map(|token| format!("<nextToken>{token}</nextToken>")).unwrap_or_default();
        format!("<instanceTypeOfferingSet>{}</instanceTypeOfferingSet>{next}", rows.concat())
    }
}

impl Default for Ec2 {
    fn default() -> Self {
        Self::new(Self::small([1, 2, 3, 4, 5]))
    }
}

fn zone_item(zone: &Zone) -> String {
    let state = if zone.unavailable { "impaired" } else { "available" };
    let kind = if zone.special { "local-zone" } else { "availability-zone" };
    let (name, id) = (&zone.name, zone.id.as_ref().unwrap());
    format!(
        "<item><zoneName>{name}</zoneName><zoneId>{id}</zoneId><zoneState>{state}</zoneState><zoneType>{kind}</zoneType></item>"
    )
}

impl Cloud for Ec2 {
    fn identify(call: &mut Call) {
        let scope: Vec<&str> =
            call.authorization.split("Credential=").last().unwrap().split('/').collect();
        (call.account, call.region) = (scope[0].to_owned(), scope[2].to_owned());
        call.action.clone_from(&call.parameters["Action"]);
    }

    fn answer(&self, call: &Call) -> (StatusCode, String) {
        let regions = self.accounts.get(&call.account).unwrap_or(&self.regions);
        let content = match (call.action.as_str(), regions.get(&call.region.parse().unwrap())) {
            ("DescribeRegions", _) => {
                let items: String = regions
                    .keys()
                    .map(|name| format!("<item><regionName>{name}</regionName></item>"))
                    .collect();
                format!("<regionInfo>{items}</regionInfo>")
            }
            (ZONES, Some(region)) => {
                format!(
                    "<availabilityZoneInfo>{}</availabilityZoneInfo>",
                    region.zones.iter().rev().map(zone_item).collect::<String>()
                )
            }
            (OFFERINGS, Some(region)) => self.offerings(region, call),
            _ => return Self::refuse(Fault::Fail, ""),
        };
        (StatusCode::OK, format!("<{0}Response>{content}</{0}Response>", call.action))
    }

    fn refuse(fault: Fault, echo: &str) -> (StatusCode, String) {
        let (status, code) = match fault {
            Fault::Throttle => (StatusCode::SERVICE_UNAVAILABLE, "RequestLimitExceeded"),
            Fault::BadCredentials => (StatusCode::UNAUTHORIZED, "AuthFailure"),
            Fault::Forbidden => (StatusCode::FORBIDDEN, "UnauthorizedOperation"),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, "InternalError"),
        };
        if echo.contains("\"AssumeRole\"") {
            let code = if fault == Fault::Forbidden { "AccessDenied" } else { code };
            return (
                status,
                format!(
                    "<ErrorResponse><Error><Code>{code}</Code><Message>{echo}</Message></Error></ErrorResponse>"
                ),
            );
        }
        (
            status,
            format!(
                "<Response><Errors><Error><Code>{code}</Code><Message>{echo}</Message></Error></Errors></Response>"
            ),
        )
    }
}
