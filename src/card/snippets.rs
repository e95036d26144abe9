//! The lines that an owner copies to put the card somewhere.

use super::look::Look;

pub struct Snippets {
    /// The parameters, with their `?` if there are any.
    pub query: String,
    pub element: String,
    pub iframe: String,
    pub markdown: String,
    pub json_url: String,
}

impl Snippets {
    /// Neither the URL nor the account's name may hold anything that HTML would need escaped.
    pub fn new(base_url: &str, account: &str, look: &Look) -> Self {
        let parameters = look.parameters();
        let pairs: Vec<_> =
            parameters.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let query = if pairs.is_empty() { String::new() } else { format!("?{}", pairs.join("&")) };
        let attributes: String =
            parameters.iter().map(|(name, value)| format!(" {name}=\"{value}\"")).collect();

        let card_url = format!("{base_url}/u/{account}/now");
        let (width, height) = (look.width.unwrap_or(Look::DEFAULT_WIDTH), look.height(look.rows()));
        Self {
            element: format!(
                "<script src=\"{base_url}/card.js\" async></script>\
                 <spinslip-card account=\"{account}\"{attributes}></spinslip-card>"
            ),
            // A frame that inherits a dark scheme gets an opaque white ground.
            iframe: format!(
                "<iframe src=\"{card_url}{}\" title=\"Recently played\" width=\"{width}\" height=\"{height}\" \
                 style=\"max-width:100%;border:0;border-radius:{}px;color-scheme:normal\" loading=\"lazy\"></iframe>",
                query.replace('&', "&amp;"),
                look.radius
            ),
            markdown: format!("![Recently played]({card_url}.svg{query})"),
            json_url: format!("{card_url}.json?limit={}", look.rows()),
            query,
        }
    }
}
