//! The ways to attempt a claim, cheapest and likeliest first.

use lockstep_certificate::Claim;

/// The choices of one attempt.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Strategy {
    /// Whether to infer no bounds and no cases from runs, which leaves few candidates to refute.
    pub(crate) infers_only_equalities: bool,
    /// Whether to derive quantified candidates from each loop's body. A loop without a counterpart
    /// then gets no others.
    pub(crate) uses_closed_forms: bool,
    /// Whether those candidates may refer to the values of earlier iterations and earlier loops.
    pub(crate) uses_histories: bool,
    /// Whether the tests that a loop makes of array elements count as numbers.
    pub(crate) uses_predicates: bool,
    /// Whether to infer equalities with a power.
    pub(crate) uses_powers: bool,
    /// Whether to infer polynomials and array elements too.
    pub(crate) uses_nonlinear_templates: bool,
    /// Whether to infer facts under each comparison that the code makes, and bounds on every difference.
    pub(crate) splits_cases: bool,
    /// Whether each loop and recursion is explained without a counterpart.
    pub(crate) is_one_sided: bool,
    /// Whether to take the second best alignment, and fuse no loops.
    pub(crate) is_second_choice: bool,
    /// Whether a loop's invariant speaks of the other version's recursive function.
    pub(crate) uses_ghost_calls: bool,
    /// Whether to look inside functions that both versions share.
    pub(crate) inlines_equivalent_functions: bool,
    /// If not zero, a loop is unrolled if it ends within this many iterations.
    pub(crate) unroll_bound: usize,
}

/// What attempts have met so far. Without it, some strategies would only repeat an earlier one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Choices {
    pub(crate) has_invariant: bool,
    pub(crate) has_counterparts: bool,
    pub(crate) has_recursion_against_loop: bool,
    pub(crate) has_equivalent_functions: bool,
    /// Whether some loop has needed a node, though its iterations did not grow with the inputs.
    pub(crate) has_short_loop: bool,
    pub(crate) has_loop: bool,
    /// Whether one version has more outermost loops than the other.
    pub(crate) has_spare_loop: bool,
    /// Whether some node has had an array among its inputs.
    pub(crate) has_array: bool,
    /// Whether the code of some node or contract multiplies variables.
    pub(crate) has_product: bool,
}

impl Strategy {
    pub(crate) fn all_for(claim: &Claim) -> Vec<Self> {
        let (simple, nonlinear) =
            (Self::default(), Self { uses_nonlinear_templates: true, ..Self::default() });
        let (one_sided, inlining) = (
            Self { is_one_sided: true, ..simple },
            Self { inlines_equivalent_functions: true, ..simple },
        );
        let split = Self { splits_cases: true, ..nonlinear };
        let unrolled = Self { unroll_bound: 66, ..simple };
        let minimal = Self { infers_only_equalities: true, ..simple };
        let closed = Self {
            uses_closed_forms: true,
            is_one_sided: true,
            inlines_equivalent_functions: true,
            ..minimal
        };
        match claim {
            Claim::Outcome => vec![
                minimal,
                closed,
                Self { uses_powers: true, ..one_sided },
                simple,
                Self { uses_ghost_calls: true, ..simple },
                Self { uses_predicates: true, ..minimal },
                Self { is_one_sided: false, ..closed },
                Self { uses_histories: true, ..closed },
                nonlinear,
                inlining,
                Self { is_second_choice: true, ..simple },
                split,
                Self { is_one_sided: true, ..split },
                Self { is_second_choice: true, ..nonlinear },
                Self { inlines_equivalent_functions: true, ..nonlinear },
                unrolled,
            ],
            Claim::Termination => {
                vec![
                    minimal,
                    one_sided,
                    simple,
                    Self { inlines_equivalent_functions: true, ..one_sided },
                    split,
                    unrolled,
                ]
            }
            Claim::Overflow => vec![minimal, simple],
            Claim::Run(..) => vec![one_sided],
        }
    }

    pub(crate) fn is_default(self) -> bool {
        Self { infers_only_equalities: false, ..self } == Self::default()
    }

    /// Whether it could go otherwise than those before it.
    pub(crate) fn is_applicable(self, choices: Choices) -> bool {
        let pairs_array_loops =
            self.uses_predicates || self.uses_closed_forms && !self.is_one_sided;
        (!self.uses_nonlinear_templates || choices.has_invariant)
            && (!self.uses_closed_forms || choices.has_loop)
            && (!self.uses_powers || choices.has_product)
            && (!pairs_array_loops || choices.has_array && choices.has_counterparts)
            && (!(self.is_second_choice || self.is_one_sided && self.uses_nonlinear_templates)
                || choices.has_counterparts)
            && (!self.uses_ghost_calls || choices.has_recursion_against_loop)
            && (!self.inlines_equivalent_functions
                || self.uses_closed_forms
                || choices.has_equivalent_functions)
            && (self.unroll_bound == 0 || choices.has_short_loop)
    }

    /// Whether it waits until each of the others has timed out twice.
    pub(crate) fn is_unlikely(self, choices: Choices) -> bool {
        self.is_second_choice
            || self.splits_cases
            || self.unroll_bound > 0
            || self.uses_histories && !choices.has_array
    }

    /// Its order among those that have timed out equally often. A spare loop over an array is likely a
    /// second pass, so histories then follow the two cheapest strategies. Products without arrays suggest powers.
    pub(crate) fn get_rank(self, choices: Choices) -> u8 {
        let is_one_sided_form = self.uses_closed_forms && self.is_one_sided;
        match self.uses_histories {
            false if self.uses_powers && !choices.has_array => 0,
            false if is_one_sided_form && choices.has_product && !choices.has_array => 1,
            false if is_one_sided_form || self.is_default() && self.infers_only_equalities => 0,
            true if choices.has_array && choices.has_spare_loop => 1,
            _ => 2,
        }
    }

    /// The steps of its first attempt. Closed forms are rarely refuted, so a long attempt at them is
    /// making progress.
    pub(crate) fn get_initial_steps(self) -> u64 {
        match self {
            Self { uses_histories: true, .. } => 2_400_000,
            Self { uses_closed_forms: true, .. } => 1_200_000,
            Self { uses_powers: true, .. } => 700_000,
            _ => 300_000,
        }
    }

    /// Whether any candidate comes from runs.
    pub(crate) fn uses_runs(self) -> bool {
        self.valuation_count() > 0
    }

    /// How many inputs are run. A polynomial takes more states to pin down.
    pub(crate) fn valuation_count(self) -> u64 {
        match self {
            Self { uses_nonlinear_templates: true, .. } => 26,
            Self { uses_closed_forms: true, is_one_sided: true, uses_histories: false, .. } => 0,
            Self { is_one_sided: true, uses_powers: false, .. } => 5,
            _ => 9,
        }
    }
}

impl Choices {
    pub(crate) fn absorb(&mut self, other: Self) {
        self.has_invariant |= other.has_invariant;
        self.has_counterparts |= other.has_counterparts;
        self.has_recursion_against_loop |= other.has_recursion_against_loop;
        self.has_equivalent_functions |= other.has_equivalent_functions;
        self.has_short_loop |= other.has_short_loop;
        self.has_loop |= other.has_loop;
        self.has_spare_loop |= other.has_spare_loop;
        self.has_array |= other.has_array;
        self.has_product |= other.has_product;
    }
}
