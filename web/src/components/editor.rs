//! One version's editor. CodeMirror owns the text between editions, and reports each edit.

use std::rc::Rc;

use lockstep_report::Diagnostic;
use yew::prelude::*;

use super::parts::SourcePosition;
use crate::browser;
use crate::model::comparison::BufferId;
use crate::model::{CheckInput, Side};

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub side: Side,
    pub is_locked: bool,
    /// The version against which changes are marked. Its own, to mark none.
    pub compared_side: Side,
    pub check_input: Rc<CheckInput>,
    /// Each new edition is loaded into the editor.
    pub edition: u32,
    /// Selects the undo history, so that undo never crosses from one pair into another.
    pub buffer: BufferId,
    /// `None` while they are stale: the editor then moves its marks along with the edits.
    pub diagnostics: Option<Vec<Diagnostic>>,
    pub jump: Option<Jump>,
    pub on_edit: Callback<String>,
}

/// A request to move the cursor. Two requests differ even if they are for one position.
#[derive(Clone)]
pub(super) struct Jump(Rc<SourcePosition>);

#[component]
pub(super) fn Editor(props: &Props) -> Html {
    let &Props { side, compared_side, edition, buffer, .. } = props;
    let host = use_node_ref();
    let editor = use_mut_ref(|| None::<browser::Editor>);

    use_effect_with(edition, {
        let (host, editor) = (host.clone(), Rc::clone(&editor));
        let (check_input, on_edit) = (Rc::clone(&props.check_input), props.on_edit.clone());
        move |_| {
            if let Some(host) = host.cast() {
                let mut editor = editor.borrow_mut();
                let editor =
                    editor.get_or_insert_with(|| browser::Editor::new(&host, side, on_edit));
                editor.load(buffer, check_input.text(side), check_input.text(compared_side));
            }
        }
    });
    use_effect_with((edition, compared_side, Rc::clone(&props.check_input)), {
        let editor = Rc::clone(&editor);
        move |(_, _, check_input)| {
            editor.borrow().iter().for_each(|e| e.compare_with(check_input.text(compared_side)))
        }
    });
    use_effect_with((edition, props.is_locked), {
        let editor = Rc::clone(&editor);
        move |&(_, is_locked)| editor.borrow().iter().for_each(|editor| editor.lock(is_locked))
    });
    use_effect_with(props.diagnostics.clone(), {
        let editor = Rc::clone(&editor);
        move |diagnostics| {
            if let (Some(editor), Some(diagnostics)) = (&*editor.borrow(), diagnostics) {
                editor.mark(diagnostics);
            }
        }
    });
    use_effect_with(props.jump.clone(), move |jump| {
        if let (Some(editor), Some(Jump(position))) = (&*editor.borrow(), jump)
            && position.side == side
        {
            editor.jump(position.line, position.column);
        }
    });

    html! { <div class="editor" ref={host} /> }
}

impl Jump {
    pub(super) fn to(position: SourcePosition) -> Self {
        Self(Rc::new(position))
    }
}

impl PartialEq for Jump {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}
