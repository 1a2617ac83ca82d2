//! A checked certificate's obligations as commented SMT-LIB 2.

use lockstep_certificate::ObligationKind;
use lockstep_report::Proof;
use lockstep_results::script::Script;

use crate::search::Proved;

pub(crate) fn write(proof: &Proof, proved: &Proved) -> String {
    let mut script = Script::new(proof);
    for obligation in &proved.checked.obligations {
        let purpose = match obligation.obligation_kind {
            ObligationKind::Initiation => "the invariant holds when the loops start",
            ObligationKind::Preservation => "the invariant holds again after their iterations",
            ObligationKind::Ranking => "the ranking decreases in those iterations",
            ObligationKind::Contract => "the calls meet the contract, if those within them do",
            ObligationKind::Conclusion => "the outcomes are the same in every pair of executions",
        };
        let step = obligation
            .step
            .map_or(proof.steps.len() - 1, |index| proved.explanation.sentences[index]);
        script.add_query(
            &format!("For step {}: {purpose}.", step + 1),
            &proved.checked.terms.to_smtlib(&obligation.query),
        );
    }
    script.finish()
}
