//! What the page hears from the browser, and asks of it once something has been drawn.

use yew::prelude::*;

use crate::browser::{lock_draft, navigation, prefers_dark, storage};
use crate::model::comparison::Phase;
use crate::model::playground::Action;
use crate::model::{Playground, Theme};

/// Follows other tabs' drafts, Back, Forward and a pasted link, and guards drafts that are not stored.
#[hook]
pub(super) fn use_listeners(state: &Playground, dispatch: &Callback<Action>) {
    use_memo((), |()| {
        (storage::subscribe(dispatch.clone()), navigation::subscribe(dispatch.clone()))
    });
    use_memo(state.library.has_unsaved() || state.lessons.has_unsaved(), |has_unsaved| {
        has_unsaved.then(navigation::confirm_before_unload)
    });
    use_memo(state.open_draft().map(|draft| draft.id), |id| {
        id.map(|id| {
            lock_draft(&id.key(), dispatch.reform(move |is_held| Action::LockChanged(id, is_held)))
        })
    });
}

/// Registers the service worker when a check ends with a report, and so with the site's files in the
/// browser's cache. Registering again is harmless, and retries an installation that failed.
#[hook]
pub(super) fn use_offline_copy(state: &Playground) {
    use_effect_with(state.comparison.phase == Phase::Finished, |&is_finished| {
        if is_finished {
            navigation::register_service_worker();
        }
    });
}

/// Names the tab after what is open.
#[hook]
pub(super) fn use_title(state: &Playground) {
    use_effect_with(state.get_visible_title().map(str::to_owned), |title| {
        navigation::set_title(title.as_deref())
    });
}

/// The theme, and a way to change to the other one. Changing back follows the system again.
#[hook]
pub(super) fn use_theme() -> (Theme, Callback<()>) {
    let theme = use_state(storage::load_theme);
    let toggle = use_callback(theme.clone(), |(), theme| {
        let other = if prefers_dark() { Theme::Light } else { Theme::Dark };
        let next = if **theme == other { Theme::Auto } else { other };
        storage::save_theme(next);
        theme.set(next);
    });
    (*theme, toggle)
}
