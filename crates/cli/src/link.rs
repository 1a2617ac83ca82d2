//! `lockstep link`: the address at which a playground opens a pair.

use std::io;

use lockstep_share::link::Link;

use crate::deadline::Deadline;
use crate::files::Files;
use crate::{Exit, arguments, print, text};

pub(crate) fn print_link(arguments: &arguments::Link) -> io::Result<Exit> {
    let options = arguments.method.to_options();
    let deadline = Deadline::from_now(options.timeout);
    let Files { old, new } = match Files::read(&arguments.pair.old, &arguments.pair.new, deadline) {
        Ok(files) => files,
        Err(errors) => {
            print(anstream::stderr(), &text::format_diagnostics(&errors, None, &options))?;
            return Ok(Exit::Error);
        }
    };
    let link = Link { old: old.text, new: new.text, options, ..Link::default() };
    match link.to_fragment() {
        Ok(fragment) => {
            print(io::stdout(), &format!("{}{fragment}\n", arguments.site))?;
            Ok(Exit::Success)
        }
        Err(error) => crate::exit_with_error(error.to_string()),
    }
}

/// The address of a playground, ready for a fragment.
pub(crate) fn parse_site_url(address: &str) -> Result<String, &'static str> {
    let address = address.split('#').next().unwrap_or_default();
    let rest = ["https://", "http://"].iter().find_map(|scheme| address.strip_prefix(scheme));
    match rest {
        Some(rest) if !rest.is_empty() && !rest.contains(char::is_whitespace) => {
            // A directory with no final slash would look for the site's files in the one above.
            let is_page_url = rest.ends_with('/') || rest.ends_with(".html") || rest.contains('?');
            Ok(format!("{address}{}", if is_page_url { "" } else { "/" }))
        }
        _ => Err("expected an address such as https://example.org/lockstep/"),
    }
}
