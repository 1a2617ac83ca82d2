//! Function pointers that are kept in a `void *`, as POSIX allows.
//!
//! Each function stands for a literal of its own there. The literal starts with a zero, so that no
//! outcome shows its name.

use lockstep_ir::{self as ir, AddressedFunction, Comparison, Exit, IntType, Scalar, Unspecified};

use super::Lowerer;
use crate::term::Term;

const ADDRESS: Scalar = Scalar::Int(IntType::FUNCTION_ADDRESS);

impl Lowerer<'_, '_> {
    /// The object pointer for the function pointer `address`.
    pub(super) fn erase_function_pointer(&mut self, address: Term) -> Term {
        let Some(constant) = address.as_int() else {
            let pointers = &mut self.unit.function_pointers;
            pointers.erased_names.extend(self.unit.context.addressed_functions.keys().cloned());
            let address = self.code.repeatable(address, ADDRESS);
            let cases = self.list_erased_functions().into_iter();
            let cases = cases.map(|(own, pointer)| {
                (address.clone().compare(Comparison::Equal, ADDRESS, own), pointer)
            });
            return self.select_case(cases.collect(), Scalar::Pointer);
        };
        if constant.is_zero() {
            return Term::null();
        }
        // In the first translation no address has a name yet.
        let function = u64::try_from(constant)
            .ok()
            .and_then(|address| self.unit.program.get_addressed_function(address));
        let name = function.map(|function| function.name.clone()).unwrap_or_default();
        let pointer = self.get_function_literal(&name);
        self.unit.function_pointers.erased_names.insert(name);
        pointer
    }

    /// The function pointer for the object pointer `pointer`.
    pub(super) fn restore_function_pointer(&mut self, pointer: Term) -> Term {
        if pointer.expr == ir::Expr::Null {
            return Term::int(0);
        }
        // It may have been a pointer to a function of any type.
        self.unit.function_pointers.has_retyped_pointer = true;
        let cases = self.list_erased_functions();
        if pointer.is_constant() {
            // The first translation lists no function, and must still give a constant.
            match cases.iter().find(|(_, own)| own.expr == pointer.expr) {
                Some((address, _)) => return address.clone(),
                None if pointer.expr == self.get_function_literal("").expr => return Term::int(0),
                None => {}
            }
        }
        let pointer = self.code.repeatable(pointer, Scalar::Pointer);
        let cases =
            cases.into_iter().map(|(address, own)| (pointer.clone().same_pointer(own), address));
        self.select_case(cases.collect(), ADDRESS)
    }

    /// Null and each function whose address is taken, as a function pointer and as an object pointer.
    fn list_erased_functions(&mut self) -> Vec<(Term, Term)> {
        let functions =
            (AddressedFunction::FIRST_ADDRESS..).zip(self.unit.program.addressed_functions.clone());
        let cases = functions.map(|(address, function)| {
            (Term::int(address), self.get_function_literal(&function.name))
        });
        [(Term::int(0), Term::null())].into_iter().chain(cases).collect()
    }

    fn get_function_literal(&mut self, name: &str) -> Term {
        self.unit.literal(format!("\0{name}").as_bytes())
    }

    /// The value of the first of `cases` whose condition holds. No claim rests on a run in which none does.
    fn select_case(&mut self, cases: Vec<(Term, Term)>, ty: Scalar) -> Term {
        let (result, end) = (self.code.new_temporary(ty), self.code.new_block());
        for (condition, value) in cases {
            let (yes, no) = (self.code.new_block(), self.code.new_block());
            self.code.branch(condition, yes, no);
            self.code.switch_to(yes);
            self.code.assign(result, value);
            self.code.exit_then(Exit::Jump(end), no);
        }
        self.require(Term::int(0), Unspecified::Address);
        self.code.assign(result, Term::zero(ty));
        self.code.fall_into(end);
        self.code.read(result)
    }
}
