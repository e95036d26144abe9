//! Choosing a card and its look, with a preview and the lines to copy.

use askama::Template;
use serde::Deserialize;

use crate::card::{
    KINDS, Layout, Look, LookParameters, NOW_LAYOUTS, NowParameters, Snippets, THEMES, TOP_LAYOUTS,
    TopParameters,
};
use crate::catalog::Kind;
use crate::model::Period;
use crate::server::http::extract::Query;
use crate::server::pages::access::Session;
use crate::server::pages::link::Link;
use crate::server::pages::reply::{PageResult, bad_request, page};

const DEFAULT_PERIOD: Period = Period::LastDays(30);

#[derive(Template)]
#[template(path = "pages/setup/configurator.html")]
struct ConfiguratorPage {
    viewer: Session,
    /// Without one, the card is that of the recent listens.
    chart: Option<(Kind, Period)>,
    typed: LookParameters,
    typed_columns: String,
    look: Look,
    problem: Option<String>,
    snippets: Snippets,
}

impl ConfiguratorPage {
    fn is_public(&self) -> bool {
        let account = &self.viewer.account;
        if self.chart.is_some() { account.public_charts } else { account.public }
    }

    fn layouts(&self) -> &[(&str, Layout)] {
        if self.chart.is_some() { &TOP_LAYOUTS } else { &NOW_LAYOUTS }
    }

    /// The periods that move with the days, this month, and the last ten years.
    fn periods(&self) -> Vec<Period> {
        let today = self.viewer.last_day();
        let years = (0..10).map(|back| Period::year_of(today - chrono::Months::new(12 * back)));
        let mut periods = Vec::from([7, 30, 365].map(Period::LastDays));
        periods.extend([Period::All, Period::month_of(today)].into_iter().chain(years));
        periods.extend(self.chart.map(|(_, chosen)| chosen).filter(|it| !periods.contains(it)));
        periods
    }

    /// The image is taken from where visitors get it, unless the charts are private.
    fn picture(&self) -> String {
        let (name, image) = (&self.viewer.account.name, &self.snippets.image);
        if self.is_public() {
            format!("../u/{name}/{image}")
        } else {
            format!("{image}&account={name}")
        }
    }

    fn charts_link(&self) -> Link {
        self.viewer.link("card").with("kind", "albums").with("layout", "grid")
    }

    /// Each colour's parameter, what was typed for it, and what the card has now.
    fn colour_fields(&self) -> [(&str, &str, String); 4] {
        let (typed, palette) = (&self.typed, self.look.palette());
        [
            ("background", &typed.background, palette.background.to_string()),
            ("text", &typed.text, palette.text.to_string()),
            ("accent", &typed.accent, palette.accent.to_string()),
            ("border", &typed.border, palette.border.to_string()),
        ]
    }
}

#[derive(Deserialize)]
pub struct ChosenPeriod {
    period: Option<Period>,
}

pub async fn show(
    session: Session,
    Query(now): Query<NowParameters>,
    Query(top): Query<TopParameters>,
    Query(ChosenPeriod { period }): Query<ChosenPeriod>,
    Query(typed): Query<LookParameters>,
) -> PageResult {
    let (chart, look) = if top.kind.is_empty() {
        (None, Look::of_now(&now, &typed))
    } else {
        let chart = (top.kind().map_err(bad_request)?, period.unwrap_or(DEFAULT_PERIOD));
        (Some(chart), Look::of_top(&top, &typed))
    };
    let (problem, look) = (look.clone().err(), look.unwrap_or_default());
    let name = session.account.name.to_string();
    let snippets = Snippets::new(&session.base_url, &name, chart, &look);
    let typed_columns = top.columns;
    page(ConfiguratorPage { viewer: session, chart, typed, typed_columns, look, problem, snippets })
}
