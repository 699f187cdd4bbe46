//! The page of `benchmark`.

use ca_study::Benchmark;

use crate::{Bar, Chart, Page, Table, Tone, Value};

pub(crate) fn benchmark(results: &Benchmark) -> Page {
    let mut page = Page::new("Benchmark", format!("Cities scored: {}", results.cases.len()));
    let leads = results.leads();
    let sentences: Vec<_> = leads.iter().map(ToString::to_string).collect();
    if let Some((first, rest)) = sentences.split_first() {
        let failed = (!results.failures.is_empty())
            .then(|| format!("{} could not be scored; see below.", results.failures.len()));
        page.verdict(
            if failed.is_some() { Tone::Caution } else { Tone::Neutral },
            first,
            rest.iter().chain(&failed),
        );
    }
    let names: Vec<&str> = results.models.iter().map(String::as_str).chain(results.nulls()).collect();
    let products = results.products();

    let bars = names.iter().map(|name| {
        let bar = Bar::new(*name, results.mean(name, None));
        if results.models.iter().any(|model| model == name) { bar } else { bar.reference() }
    });
    let how = "Over the cities on which every model ran. Cities of one product resemble each other, so compare the products too.";
    let mut means = Table::new(
        "Means by product",
        how,
        ["model", "cities", "all"].into_iter().chain(products.iter().copied()),
    );
    for name in &names {
        let cities = results.complete(None).count() as u64;
        let groups = [None].into_iter().chain(products.iter().copied().map(Some));
        let figures = groups.map(|product| Value::number(results.mean(name, product), 4));
        means.row([(*name).into(), cities.into()].into_iter().chain(figures));
    }
    let how = "Differences in figure of merit, city by city, with Student's 95% interval for their mean.";
    let mut paired =
        Table::new("Leads", how, ["model", "rival", "cities", "wins", "losses", "mean", "low", "high"]);
    for lead in &leads {
        let counts = [lead.cities, lead.wins, lead.losses].map(|count| Value::from(count as u64));
        let (low, high) = lead.interval.map(|interval| (interval.low, interval.high)).unzip();
        let figures = [Some(lead.mean), low, high].map(|figure| Value::number(figure, 4));
        paired.row(
            [lead.name.as_str().into(), lead.rival.as_str().into()].into_iter().chain(counts).chain(figures),
        );
    }
    page.section("Means")
        .chart(Chart::bars("Mean figure of merit", "figure of merit", bars))
        .table(means)
        .table(paired);

    let columns = ["city", "product", "from", "to"].into_iter().chain(names.iter().copied());
    let mut cities = Table::new("Cities", "Each model's figure of merit.", columns);
    for case in &results.cases {
        let about = [
            case.name.as_str().into(),
            case.product.as_str().into(),
            Value::Year(case.period.0),
            Value::Year(case.period.1),
        ];
        cities.row(
            about.into_iter().chain(names.iter().map(|name| Value::number(case.fom.get(*name).copied(), 4))),
        );
    }
    page.section("Cities")
        .table(cities)
        .notes("Warnings", results.warnings())
        .text("`benchmark.json` has each city's notes and input files.");
    page
}
