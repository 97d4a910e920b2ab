//! `zoneplan types`.

use clap::{Args, ValueEnum};
use comfy_table::CellAlignment;

use super::answer::{Answer, answered, table};
use super::args::Output;
use super::messages::Json;
use super::{grid, machines};
use crate::api;
use crate::config::{Loader, Report};
use crate::service::Deadline;

#[derive(Args)]
pub(super) struct Search {
    /// The region, such as us-east-1
    region: String,
    /// Only these types. Each may end in `*`, as in 'g5*'
    #[arg(value_delimiter = ',')]
    patterns: Vec<String>,
    /// The provider to ask [default: the only one, or the cloud that spells its regions so]
    #[arg(long, env = "ZONEPLAN_PROVIDER")]
    provider: Option<String>,
    /// The account to ask with, where there are several
    #[arg(long, env = "ZONEPLAN_ACCOUNT", default_value = "", hide_default_value = true)]
    account: String,
    /// Only types that can stand in for this one, best first
    #[arg(long, value_name = "TYPE")]
    like: Option<String>,
    /// At least so many vCPUs
    #[arg(long, value_name = "COUNT")]
    min_vcpus: Option<u32>,
    /// At least so much memory, in GiB
    #[arg(long, value_name = "GIB", value_parser = mebibytes)]
    min_memory: Option<u32>,
    /// At least so many built-in GPUs or other accelerators
    #[arg(long, value_name = "COUNT")]
    min_accelerators: Option<u32>,
    /// Only processors of this architecture
    #[arg(long, visible_alias = "arch", ignore_case = true)]
    architecture: Option<Architecture>,
    /// Sold as spot
    #[arg(long)]
    spot: bool,
    /// Takes an Elastic Fabric Adapter (AWS)
    #[arg(long)]
    efa: bool,
    /// Can be optimised for EBS (AWS)
    #[arg(long)]
    ebs_optimized: bool,
    /// Takes this boot disk, such as pd-balanced or Ephemeral (GCP and Azure)
    #[arg(long, value_name = "TYPE")]
    disk_type: Option<String>,
    /// Has room for a boot disk of that type and this size
    #[arg(long, value_name = "GIB", requires = "disk_type")]
    disk_gib: Option<u32>,
    /// Fit for a system node pool (AKS)
    #[arg(long, conflicts_with = "spot")]
    system: bool,
    /// Offered in at least so many zones
    #[arg(long, value_name = "COUNT")]
    min_zones: Option<u32>,
    /// Offered in each of these zones, by name or ID, with commas between them
    #[arg(long, value_delimiter = ',')]
    zones: Vec<String>,
    /// Show only the first so many
    #[arg(long, value_name = "COUNT")]
    limit: Option<u32>,
    /// A table, or the gRPC response as JSON
    #[arg(long, short, env = "ZONEPLAN_OUTPUT", default_value = "table", ignore_case = true)]
    output: Output,
    #[command(flatten)]
    json: Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum Architecture {
    #[value(alias = "x86_64", alias = "x64")]
    Amd64,
    #[value(alias = "aarch64")]
    Arm64,
}

fn mebibytes(text: &str) -> Result<u32, &'static str> {
    match text.trim().to_ascii_lowercase().trim_end_matches(['g', 'i', 'b', ' ']).parse::<f64>() {
        Ok(gibibytes @ 0.0..=1e6) => Ok((gibibytes * 1024.0).ceil() as u32),
        _ => Err("must be a number of GiB, such as 16 or 7.5"),
    }
}

pub(super) async fn run(search: &Search, mut loader: Loader, report: &Report) -> Option<Answer> {
    let providers = loader.load(report).await?;
    let provider = search.provider.as_deref().or(providers.only_name());
    let provider = provider.unwrap_or_else(|| cloud_of(&search.region));
    let found = providers.find_machine_types(search.request(provider), Deadline::default()).await;
    let found = answered(found, None, report)?;

    let text = match search.output {
        Output::Json => search.json.pretty(&found),
        Output::Table if found.total == 0 => {
            format!("No machine type of {} matches.", search.region)
        }
        Output::Table => list(&found),
    };
    let answer = if found.total == 0 { Answer::No } else { Answer::Yes };
    answer.print(text, report)
}

/// `us-east-1`, `us-east1` or `eastus`.
fn cloud_of(region: &str) -> &'static str {
    match region.trim().rsplit_once('-') {
        Some((_, last)) if last.parse::<u8>().is_ok() => "aws",
        Some(_) => "gcp",
        None => "azure",
    }
}

impl Search {
    fn request(&self, provider: &str) -> api::FindMachineTypesRequest {
        let architecture = match self.architecture {
            None => api::Architecture::Unspecified,
            Some(Architecture::Amd64) => api::Architecture::Amd64,
            Some(Architecture::Arm64) => api::Architecture::Arm64,
        };
        api::FindMachineTypesRequest {
            provider: provider.to_owned(),
            region: self.region.clone(),
            account: self.account.clone(),
            like: self.like.clone().unwrap_or_default(),
            machine_types: self.patterns.clone(),
            min_vcpus: self.min_vcpus.unwrap_or(0),
            min_memory_mib: self.min_memory.unwrap_or(0),
            min_accelerators: self.min_accelerators.unwrap_or(0),
            architecture: architecture.into(),
            min_zone_count: self.min_zones.unwrap_or(0),
            zones: self.zones.clone(),
            limit: self.limit.unwrap_or(0),
            node_config: Some(api::NodeConfig {
                efa: self.efa,
                ebs_optimized: self.ebs_optimized,
                disk_type: self.disk_type.clone().unwrap_or_default(),
                disk_gib: self.disk_gib.unwrap_or(0),
                system: self.system,
                ..Default::default()
            }),
            spot: self.spot,
        }
    }
}

/// Machine types down, zones across.
fn list(found: &api::FindMachineTypesResponse) -> String {
    let zones = grid::in_order(found.machine_types.iter().flat_map(|offering| &offering.zones));
    let labels = ["MACHINE TYPE", "VCPUS", "MEMORY", "ARCH"];
    let columns = zones.iter().map(|zone| zone.as_str());
    let mut list = table(labels.into_iter().chain(columns).chain(["EXTRAS"]));
    for offering in &found.machine_types {
        let architecture = match offering.architecture() {
            api::Architecture::Amd64 => "amd64",
            api::Architecture::Arm64 => "arm64",
            api::Architecture::Unspecified => "",
        };
        let (name, vcpus) = (offering.machine_type.clone(), offering.vcpus.to_string());
        let mut row = vec![name, vcpus, machines::memory(offering), architecture.to_owned()];
        row.extend(
            zones
                .iter()
                .map(|zone| if offering.zones.contains(zone) { "●" } else { "" }.to_owned()),
        );
        row.push(machines::extras(offering).collect::<Vec<_>>().join(", "));
        list.add_row(row);
    }
    for column in list.column_iter_mut().skip(1).take(2) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    for column in list.column_iter_mut().skip(labels.len()).take(zones.len()) {
        column.set_cell_alignment(CellAlignment::Center);
    }
    match (found.machine_types.len(), found.total as usize) {
        (shown, total) if shown < total => {
            format!("{}\n\n The first {shown} of {total}.", list.trim_fmt())
        }
        _ => list.trim_fmt(),
    }
}
