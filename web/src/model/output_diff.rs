//! The traces of both versions as blocks of text, with their first difference located.

use lockstep_report::Event;

/// The identical lines that stay visible above the first difference.
const CONTEXT_LINE_COUNT: usize = 5;

/// Consecutive events of one kind.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Block {
    /// What kind they are.
    pub heading: &'static str,
    /// The number of leading lines that are not displayed, because both versions have them.
    pub elided_line_count: usize,
    /// The text before the first difference, or all of it if that lies in another block.
    pub before: String,
    /// The text from the first difference to the end of its line. It is empty if this version's text
    /// ends there, and `None` if the first difference lies in another block.
    pub difference: Option<String>,
    /// The remaining text.
    pub after: String,
}

/// The blocks of the old and of the new trace.
pub fn compare_traces(traces: [&[Event]; 2]) -> [Vec<Block>; 2] {
    let [mut old, mut new] = traces.map(group_events);
    let index = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    if let Some(heading) = old.get(index).or(new.get(index)).map(|block| block.heading) {
        for blocks in [&mut old, &mut new].into_iter().filter(|blocks| blocks.len() == index) {
            blocks.push(Block { heading, ..Block::default() });
        }
        let (old, new) = (&mut old[index], &mut new[index]);
        let characters = old.before.chars().zip(new.before.chars());
        let common =
            characters.take_while(|(one, other)| one == other && old.heading == new.heading);
        let offset = common.map(|(character, _)| character.len_utf8()).sum();
        [old, new].into_iter().for_each(|block| mark_difference(block, offset));
    }
    [old, new]
}

fn group_events(trace: &[Event]) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for event in trace {
        let (heading, text, separator) = match event {
            Event::Stdout(text) => ("Output", text, ""),
            Event::Stderr(text) => ("On stderr", text, ""),
            Event::Call(call) => ("Calls", call, "\n"),
        };
        match blocks.last_mut().filter(|last| last.heading == heading) {
            Some(last) => last.before.extend([separator, text]),
            None => blocks.push(Block { heading, before: text.clone(), ..Block::default() }),
        }
    }
    blocks
}

fn mark_difference(block: &mut Block, offset: usize) {
    let mut difference = block.before.split_off(offset);
    let line_length = difference.find('\n').map_or(difference.len(), |newline| newline.max(1));
    block.after = difference.split_off(line_length);
    block.difference = Some(difference);
    let line_count = block.before.matches('\n').count();
    if line_count > CONTEXT_LINE_COUNT + 1 {
        block.elided_line_count = line_count - CONTEXT_LINE_COUNT;
        block.before = block.before.split_inclusive('\n').skip(block.elided_line_count).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each trace as text, with its difference in brackets.
    fn format_traces(old: &[Event], new: &[Event]) -> [String; 2] {
        compare_traces([old, new]).map(|blocks| {
            let format_block = |block: &Block| {
                let difference = block.difference.as_ref().map(|text| format!("[{text}]"));
                format!("{}{}{}", block.before, difference.unwrap_or_default(), block.after)
            };
            blocks.iter().map(format_block).collect::<Vec<_>>().join("|")
        })
    }

    fn format_outputs(old: &str, new: &str) -> [String; 2] {
        format_traces(&[Event::Stdout(old.into())], &[Event::Stdout(new.into())])
    }

    #[test]
    fn first_difference_is_marked_to_the_end_of_its_line() {
        assert_eq!(
            format_outputs("é\nx = 12\nz", "é\nx = 345\nz"),
            ["é\nx = [12]\nz", "é\nx = [345]\nz"]
        );
        assert_eq!(format_outputs("7\n", "7"), ["7[\n]", "7[]"]);
        assert_eq!(format_outputs("7", "7"), ["7", "7"]);
    }

    #[test]
    fn missing_and_reordered_events_are_marked() {
        let (text, call) = (Event::Stdout("f".into()), Event::Call("f()".into()));
        let [in_order, reordered] = [[text.clone(), call.clone()], [call, text]];
        assert_eq!(format_traces(&in_order, &in_order[..1]), ["f|[f()]", "f|[]"]);
        assert_eq!(format_traces(&in_order, &reordered), ["[f]|f()", "[f()]|f"]);
    }

    #[test]
    fn long_common_prefix_is_elided() {
        let [old, new] = ["a", "b"].map(|end| [Event::Stdout("x\n".repeat(40) + end)]);
        let block = &compare_traces([&old, &new])[0][0];
        assert_eq!((block.elided_line_count, block.before.len()), (35, 10));
    }
}
