//! The three ways to put a pair in another page, as text for its author to paste.
//!
//! Code and settings are the user's, and never become markup.

use lockstep_share::link::{Error, Link};
use lockstep_share::markdown;

/// Shown only where the script never runs. The element draws none of its children.
const WITHOUT_SCRIPT: &str = "To run this comparison, open the page over HTTP with JavaScript on.";

/// A pair as it is to be embedded.
#[derive(Clone, Debug, PartialEq)]
pub struct Embedding<'a> {
    /// The pair, its mode and its selection.
    pub link: &'a Link,
    /// The value of `readonly`, if any version is locked.
    pub read_only: Option<&'static str>,
    /// The address of the playground's page.
    pub site: &'a str,
}

impl Embedding<'_> {
    /// The script and the element.
    pub fn element(&self) -> String {
        let mut settings = self.settings();
        // An attribute cannot repeat, so it holds the whole of a list.
        settings.dedup_by(|(key, value), (earlier, list)| {
            (key == earlier).then(|| list.extend(["; ", value])).is_some()
        });
        let attributes =
            settings.iter().map(|(key, value)| format!(" {key}=\"{}\"", escape_html(value)));
        let version = |side, text: &str| {
            // A blank line would end the HTML in a Markdown page, and have the rest read as prose.
            let end = |line: &str| if line.trim().is_empty() { "&#10;" } else { "\n" };
            let code: String =
                text.trim_end().lines().map(|line| escape_html(line) + end(line)).collect();
            format!("<pre slot=\"{side}\">\n{code}</pre>\n")
        };
        format!(
            "{}\n<lockstep-diff{}>\n{}{}<p>{WITHOUT_SCRIPT}</p>\n</lockstep-diff>\n",
            self.script(),
            attributes.collect::<String>(),
            version("old", &self.link.old),
            version("new", &self.link.new),
        )
    }

    /// The script and a fenced block.
    pub fn markdown(&self) -> String {
        let block = markdown::block_with(&self.link.old, &self.link.new, &self.settings());
        format!("{}\n\n{block}", self.script())
    }

    /// A frame of this height in pixels.
    ///
    /// # Errors
    ///
    /// If the pair does not fit in a link.
    pub fn frame(&self, height: u32) -> Result<String, Error> {
        Ok(format!(
            "<iframe src=\"{}\"\n  title=\"A Lockstep comparison\" width=\"100%\" height=\"{height}\" \
             loading=\"lazy\" style=\"border: 0\"></iframe>\n",
            escape_html(&self.frame_address()?)
        ))
    }

    /// What the frame shows.
    ///
    /// # Errors
    ///
    /// If the pair does not fit in a link.
    pub fn frame_address(&self) -> Result<String, Error> {
        let query = self.read_only.map(|sides| format!("?readonly={sides}")).unwrap_or_default();
        Ok(format!("{}frame.html{query}{}", self.get_base_url(), self.link.to_fragment()?))
    }

    fn script(&self) -> String {
        format!(
            "<script type=\"module\" src=\"{}embed.js\"></script>",
            escape_html(self.get_base_url())
        )
    }

    fn get_base_url(&self) -> &str {
        let page = self.site.split('?').next().unwrap_or_default();
        page.rfind('/').map_or("", |slash| &page[..=slash])
    }

    fn settings(&self) -> Vec<(String, String)> {
        let mut settings = markdown::settings(self.link);
        settings.extend(self.read_only.map(|sides| ("readonly".into(), sides.into())));
        settings
    }
}

fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use lockstep_report::{Header, HeaderFiles};

    use super::*;

    const SITE: &str = "https://example.org/lockstep/index.html?from=a/b";

    fn link() -> Link {
        let mut link = Link { old: "a\n\n</pre>&\n".into(), new: "b\n".into(), ..Link::default() };
        link.options.assume = vec!["n < 3".into(), "\"".into()];
        link
    }

    #[test]
    fn a_block_holds_headers() {
        let (mut link, header) =
            (link(), Header { path: "a.h".into(), text: "// ```\n\"\n".into() });
        link.options.headers = HeaderFiles { old: Vec::new(), new: vec![header] }.into();
        let text = Embedding { link: &link, read_only: None, site: SITE }.markdown();
        assert_eq!(lockstep_examples::read(&text).unwrap().remove(0).link(), link);
    }

    #[test]
    fn an_element_holds_code_and_settings_as_text() {
        let html = Embedding { link: &link(), read_only: Some("old"), site: SITE }.element();
        let start = "<script type=\"module\" src=\"https://example.org/lockstep/embed.js\"></script>\n\
            <lockstep-diff assume=\"n &lt; 3; &quot;\" readonly=\"old\">\n\
            <pre slot=\"old\">\na\n&#10;&lt;/pre>&amp;\n</pre>\n<pre slot=\"new\">\nb\n</pre>\n";
        assert!(html.starts_with(start), "{html}");
    }

    #[test]
    fn a_block_reads_back_as_the_same_pair() {
        let text = Embedding { link: &link(), read_only: Some("new"), site: SITE }.markdown();
        let example = lockstep_examples::read(&text).unwrap().remove(0);
        assert_eq!((example.link(), example.display.locks_new), (link(), true));
    }
}
