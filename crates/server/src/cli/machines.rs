//! A machine type's size, in words.

use crate::api;

/// `4 vCPUs, 16 GiB, 1 x T4, local disk`
pub(super) fn size(offering: &api::MachineOffering) -> String {
    let plural = if offering.vcpus == 1 { "" } else { "s" };
    let mut words = vec![format!("{} vCPU{plural}", offering.vcpus), memory(offering)];
    words.extend(extras(offering));
    words.join(", ")
}

pub(super) fn memory(offering: &api::MachineOffering) -> String {
    let hundredths = (f64::from(offering.memory_mib) / 10.24).round();
    format!("{} GiB", hundredths / 100.0)
}

/// What sets it apart from a plain machine of its size, and from the type that it stands in for.
pub(super) fn extras(offering: &api::MachineOffering) -> impl Iterator<Item = String> {
    let accelerators = offering.accelerator.iter().map(|accelerators| {
        let model = if accelerators.r#type.is_empty() { "GPU" } else { &accelerators.r#type };
        format!("{} x {model}", accelerators.count)
    });
    let flags = [
        (offering.burstable, "burstable"),
        (offering.bare_metal, "bare metal"),
        (offering.local_disk, "local disk"),
    ];
    let flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, words)| words.to_owned());
    let price = offering.hourly_price.map(|price| format!("{price} an hour"));
    let drawbacks = (!offering.drawbacks.is_empty())
        .then(|| format!("but {}", offering.drawbacks.join(" and ")));
    accelerators.chain(flags).chain(price).chain(drawbacks)
}
