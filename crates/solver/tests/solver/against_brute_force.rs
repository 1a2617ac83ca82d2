//! On variables small enough to enumerate, the solver agrees with the naive evaluator.

use dashu_int::IBig;
use fastrand::Rng;
use lockstep_budget::Budget;
use lockstep_solver::{Interval, Solver, SolverResult, Term, Value};

use crate::program::{Program, Shape};

fn all_inputs(bounds: &[Interval]) -> Vec<Vec<IBig>> {
    bounds.iter().fold(vec![Vec::new()], |prefixes, bounds| {
        let members = std::iter::successors(bounds.lo.clone(), |value| Some(value + 1));
        let members = members.take_while(|value| bounds.contains(value));
        let extend = |value: IBig| {
            prefixes.iter().map(move |p| [&p[..], std::slice::from_ref(&value)].concat())
        };
        members.flat_map(extend).collect()
    })
}

#[test]
fn incremental_solver_decides_queries_after_budget_exhaustion() {
    let (mut satisfiable, mut unsatisfiable) = (0, 0);
    for seed in crate::seeds(400) {
        let mut random = Rng::with_seed(seed);
        let program = Program::random(&mut random, Shape::varied(seed % 4 * 2, 45));
        let mut built = program.build();
        let mut runs: Vec<Vec<Value>> = all_inputs(&program.variable_bounds())
            .iter()
            .map(|inputs| program.run(&built, inputs, &mut random).0)
            .collect();
        let (formulas, mut solver) = (program.formulas(), Solver::new());
        for query in formulas.windows(3) {
            let signs = [(); 3].map(|()| Value::Bool(random.bool()));
            let as_term = |(step, sign): (&usize, &Value)| {
                built.terms.eq(built.results[*step], built.terms.bool(*sign == Value::Bool(true)))
            };
            let assumptions: Vec<Term> = query.iter().zip(&signs).map(as_term).collect();
            let holds = |run: &Vec<Value>| query.iter().map(|step| &run[*step]).eq(&signs);
            let mut result =
                solver.check(&mut built.terms, &assumptions, &Budget::new(random.u64(..2000)));
            if let SolverResult::Unknown(_) = result {
                result = solver.check(&mut built.terms, &assumptions, &Budget::new(20_000_000));
            }
            match result {
                SolverResult::Sat(model) => {
                    let inputs: Vec<IBig> =
                        (0..3).map(|i| model.int(&built.terms, built.results[i])).collect();
                    let run = program.run(&built, &inputs, &mut random).0;
                    assert!(runs.contains(&run) && holds(&run), "seed {seed}: {inputs:?}");
                    satisfiable += 1;
                    if random.u32(..4) == 0 {
                        solver.assert(assumptions[0]);
                        runs.retain(|run| run[query[0]] == signs[0]);
                    }
                }
                SolverResult::Unsat => {
                    assert!(!runs.iter().any(holds), "seed {seed}");
                    unsatisfiable += 1;
                }
                SolverResult::Unknown(reason) => panic!("seed {seed}: {reason:?}"),
            }
        }
    }
    assert!(satisfiable > 300 && unsatisfiable > 300, "{satisfiable} and {unsatisfiable}");
}
