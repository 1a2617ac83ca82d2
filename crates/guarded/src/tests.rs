//! The shape of the correlating program.

use std::collections::BTreeSet;

use lockstep_budget::Budget;
use lockstep_ir::{Pair, Side, Sides};
use lockstep_lower::{Request, prepare};

use crate::{Graph, Interleaving, Next, Root, TooLarge};

fn lower_pair(old: &str, new: &str) -> Pair {
    let request = Request { entry: Some("f"), ..Request::default() };
    prepare(Sides { old, new }, &request).unwrap().pairs.remove(0)
}

fn build_graph(pair: &Pair, side: Side, limit: usize) -> Result<Graph<'_>, TooLarge> {
    let root =
        Root { function: pair.entry[side], assumption: None, non_inlined: &BTreeSet::new(), limit };
    Graph::new(&pair.programs[side], root)
}

/// The lines of the statements that are counterparts, as `(old, new)`.
fn list_paired_lines(old: &str, new: &str) -> Vec<(u32, u32)> {
    let pair = lower_pair(old, new);
    let graphs = Sides::from_fn(|side| build_graph(&pair, side, 1000).ok().unwrap());
    let interleaving = Interleaving::new(graphs.as_ref(), &Budget::new(1_000_000)).unwrap();
    let get_line = |side: Side, node| Some(graphs[side].source_statement(node)?.location.line);
    let pairs = interleaving.order().iter().filter_map(|nodes| nodes.both());
    pairs
        .filter_map(|nodes| get_line(Side::Old, nodes.old).zip(get_line(Side::New, nodes.new)))
        .collect()
}

#[test]
fn inserted_statement_has_no_counterpart() {
    let old = "int f(int a) {\n int b = a / 2;\n return b;\n}";
    let new = "int f(int a) {\n int b = a / 2;\n a = 0;\n return b;\n}";
    assert_eq!(list_paired_lines(old, new), [(2, 2), (3, 4)]);
}

#[test]
fn loops_are_paired_in_preference_to_statements() {
    let old = "int f(int a) {\n int b = 1;\n while (a > 9)\n a /= 2;\n return a + b;\n}";
    let new = "int f(int a) {\n while (a >= 10)\n a >>= 1;\n int b = 1;\n return a + b;\n}";
    assert_eq!(list_paired_lines(old, new), [(3, 2), (4, 3), (5, 5)]);
}

#[test]
fn only_latches_have_backward_edges() {
    let source = "static int g(int n) { while (n > 3) n -= 3; return n; }
        int f(int n) { int s = 0; for (int i = 0; i < n; i++) if (i & 1) s += g(i); else continue; return s; }";
    let pair = lower_pair(source, source);
    let graph = build_graph(&pair, Side::Old, 1000).ok().unwrap();
    assert_eq!(graph.frames.len(), 2);
    for (id, node) in graph.nodes.iter() {
        assert!(
            graph.successors(id).all(|next| (next <= id) == matches!(node.next, Next::Repeat(_)))
        );
    }
    assert!(build_graph(&pair, Side::Old, 4).is_err());
}
