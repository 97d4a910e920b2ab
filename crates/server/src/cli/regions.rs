//! `zoneplan regions`.

use super::answer::{Answer, answered, table};
use super::args::{Output, Question};
use super::messages;
use crate::api;
use crate::config::{Loader, Report};
use crate::service::Deadline;

pub(super) async fn run(
    question: &Question,
    mut loader: Loader,
    report: &Report,
) -> Option<Answer> {
    let request = messages::read(&question.file, report);
    let found = loader.load(report).await?.find_regions(request?, Deadline::default()).await;
    let found = answered(found, Some(&question.file), report)?;
    let text = match question.output {
        Output::Json => question.json.pretty(&found),
        Output::Table => list(&found.regions),
    };

    let any = |fit| found.regions.iter().any(|region| region.fit() == fit);
    let answer = if any(api::Fit::Yes) { Answer::Yes } else { Answer::No };
    match answer.print(text, report)? {
        Answer::No if any(api::Fit::Unknown) => {
            report.check("no region is known to fit", Err("some could not be asked"))
        }
        answer => Some(answer),
    }
}

fn list(regions: &[api::RegionFit]) -> String {
    let mut list = table(["REGION", "FITS", "WHY NOT"]);
    for region in regions {
        let fits = region.fit().as_str_name().trim_start_matches("FIT_").to_ascii_lowercase();
        let why: Vec<&str> =
            region.problems.iter().map(|problem| problem.message.as_str()).collect();
        let more = match region.problem_count as usize - why.len() {
            0 => String::new(),
            more => format!("\nand {more} more"),
        };
        list.add_row([region.region.clone(), fits, why.join("\n") + &more + &region.error]);
    }
    list.trim_fmt()
}
