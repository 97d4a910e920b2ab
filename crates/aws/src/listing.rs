//! What EC2's listings share.
//!
//! Their pages are walked by hand, because the SDK's paginator takes a repeated token for the end.

use aws_sdk_ec2::types::Filter;
use zoneplan_provider::TypeFilter;

const VALUES_IN_A_FILTER: usize = 200;

/// One filter for each call that these values need. Unlike a list of names, a filter does not fail
/// the call when one is unknown.
pub(crate) fn filters<'a>(name: &str, values: impl Iterator<Item = &'a str>) -> Vec<Filter> {
    let values: Vec<String> = values.map(str::to_owned).collect();
    let filter =
        |values: &[String]| Filter::builder().name(name).set_values(Some(values.into())).build();
    values.chunks(VALUES_IN_A_FILTER).map(filter).collect()
}

/// The filters of each call that the wanted types need.
pub(crate) fn type_filters(wanted: TypeFilter<'_>) -> Vec<Option<Vec<Filter>>> {
    let TypeFilter::Only(names) = wanted else { return vec![None] };
    // Filter values are case-sensitive, and EC2's names are in lower case.
    let filters = filters("instance-type", names.iter().map(|name| name.folded()));
    filters.into_iter().map(|filter| Some(vec![filter])).collect()
}
