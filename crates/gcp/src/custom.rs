//! Custom machine types, which Compute Engine never lists.

use zoneplan_core::MachineType;

/// The start of the listed types that stand for a custom one: `n2-standard-` for `n2-custom-4-8192`.
pub(crate) fn stand_in_prefix(machine_type: &MachineType) -> Option<String> {
    let (series, shape) = machine_type.folded().split_once("custom-")?;
    let shape = shape.strip_suffix("-ext").unwrap_or(shape);
    let (cores, memory) = shape.split_once('-')?;
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    let is_shape =
        is_number(memory) && (is_number(cores) || ["micro", "small", "medium"].contains(&cores));
    let series = if series.is_empty() { "n1" } else { series.strip_suffix('-')? };
    is_shape.then(|| format!("{series}-standard-"))
}
