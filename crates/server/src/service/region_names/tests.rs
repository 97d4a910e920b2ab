use super::real;

#[test]
fn a_display_name_gives_its_region() {
    for (provider, shown, region) in [
        ("azure", "West Europe", "WestEurope"),
        ("Azure", "(US) East US 2", "EastUS2"),
        ("azure", "eastus (US East, VA)", "eastus"),
        ("gcp", "us-central1 (Iowa)", "us-central1"),
        ("aws", "US East (N. Virginia)", "us-east-1"),
        ("aws", "EU (Frankfurt)", "eu-central-1"),
        ("aws", "South America (São Paulo)", "sa-east-1"),
        ("aws", "South America (Sao Paulo)", "sa-east-1"),
        ("aws", "Canada (Central)", "ca-central-1"),
        ("aws", "AWS GovCloud (US-West)", "us-gov-west-1"),
        ("aws", "US West", "US West"),
        ("gcp", "West Europe", "West Europe"),
    ] {
        assert_eq!(real(provider, shown.to_owned()), region);
    }
}
