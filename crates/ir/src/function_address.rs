//! Function pointers, which are integers of the type [`IntType::FUNCTION_ADDRESS`].
//!
//! Zero is null. The functions whose address either version takes have consecutive numbers, the same
//! in both versions. Every other number is a distinct function outside the file.

use crate::{IntType, Program, Shape};

/// A function whose address one of the two versions takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AddressedFunction {
    /// Its name in the source.
    pub name: String,
    /// Whether it has internal linkage, so that other code cannot take its address.
    pub is_private: bool,
}

impl AddressedFunction {
    /// The address of the first of [`Program::addressed_functions`].
    pub const FIRST_ADDRESS: u64 = 1 << 56;
}

impl Program {
    /// The function at `address`, unless that is null or a function outside the file.
    pub fn get_addressed_function(&self, address: u64) -> Option<&AddressedFunction> {
        let index = address.checked_sub(AddressedFunction::FIRST_ADDRESS)?;
        self.addressed_functions.get(usize::try_from(index).ok()?)
    }

    /// The address of the function `name`, if either version takes it.
    pub fn find_function_address(&self, name: &str) -> Option<u64> {
        let index = self.addressed_functions.iter().position(|function| function.name == name)?;
        Some(AddressedFunction::FIRST_ADDRESS + index as u64)
    }

    /// A function pointer as reports show it: `NULL`, `&compare`, or `function#1` outside the file.
    pub fn format_function_address(&self, address: u64) -> String {
        match self.get_addressed_function(address) {
            Some(function) => format!("&{}", function.name),
            None if address == 0 => "NULL".into(),
            None => format!("function#{address}"),
        }
    }
}

impl Shape {
    /// Whether its values are function pointers.
    pub fn is_function_address(&self) -> bool {
        *self == Self::Int(IntType::FUNCTION_ADDRESS.range())
    }
}
