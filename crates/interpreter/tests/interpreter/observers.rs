//! What an observer is told.

use lockstep_budget::Budget;
use lockstep_interpreter::{Observed, ObservedEvents, Observer, Operands, Runner, Site, State};
use lockstep_ir::{Comparison, Side, VariableId};
use lockstep_report::IntegerModel;

use crate::{STEPS, inputs, int, pair_under};

const SOURCE: &str = "int f(int n) {\n  while (n > 10)\n    n -= 4;\n  return n;\n}";

fn observe(observer: &mut dyn Observer) {
    let pair = pair_under(IntegerModel::C, SOURCE, SOURCE);
    Runner::new(&pair).run_observed(Side::Old, &inputs(&[int(15)]), observer, &Budget::new(STEPS));
}

#[test]
fn comparisons_come_with_their_operands() {
    struct Log(Vec<Operands>);
    impl Observer for Log {
        fn watches(&self) -> ObservedEvents {
            ObservedEvents::Comparisons
        }

        fn comparison(&mut self, _: Site, _: Comparison, operands: Operands) {
            self.0.push(operands);
        }
    }
    let mut log = Log(Vec::new());
    observe(&mut log);
    assert_eq!(log.0, [15, 11, 7].map(|n| Operands::Ints(n, 10)));
}

#[test]
fn statements_come_with_the_variables() {
    struct Log(VariableId, Vec<String>);
    impl Observer for Log {
        fn watches(&self) -> ObservedEvents {
            ObservedEvents::Statements
        }

        fn statement(&mut self, state: &State<'_>) {
            let Observed::Int(n) = state.variable(self.0) else { panic!("`n` is an integer") };
            self.1.push(format!("{}: {n}", state.location.line));
        }
    }
    let pair = pair_under(IntegerModel::C, SOURCE, SOURCE);
    let mut log = Log(pair.entry_function(Side::Old).parameters[0].variable, Vec::new());
    observe(&mut log);
    log.1.dedup();
    assert_eq!(log.1, ["2: 15", "3: 15", "2: 11", "3: 11", "2: 7", "4: 7"]);
}
