//! The one meaning of float operations, shared by the interpreter and all constant folding.
//!
//! `<math.h>` is the `libm` crate on every platform. Every result passes through
//! [`FloatType::round`], so there is one NaN, whatever the hardware would give.

use dashu_int::IBig;

use crate::FloatType;

impl FloatType {
    /// The bits of its significand, so that it holds every integer up to two to this power.
    pub fn precision(self) -> u32 {
        match self {
            Self::Single => f32::MANTISSA_DIGITS,
            Self::Double => f64::MANTISSA_DIGITS,
        }
    }

    /// The nearest value of this type, with every NaN made the same one.
    #[inline]
    pub fn round(self, value: f64) -> f64 {
        match self {
            _ if value.is_nan() => f64::from_bits(0x7ff8 << 48),
            Self::Single => f64::from(value as f32),
            Self::Double => value,
        }
    }

    /// The value of this type that is nearest to an integer.
    pub fn nearest(self, value: &IBig) -> f64 {
        match self {
            Self::Single => value.to_f32().value().into(),
            Self::Double => value.to_f64().value(),
        }
    }

    /// A float truncated toward zero, unless it is a NaN or infinite.
    pub fn truncate(value: f64) -> Option<IBig> {
        IBig::try_from(libm::trunc(value)).ok()
    }
}

/// An arithmetic operation on floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FloatOp {
    /// `a + b`.
    Add,
    /// `a - b`.
    Subtract,
    /// `a * b`.
    Multiply,
    /// `a / b`.
    Divide,
}

impl FloatOp {
    /// The rounded result. Rounding twice is harmless here, as `double` has more than twice the
    /// precision of `float`.
    #[inline]
    pub fn apply(self, ty: FloatType, a: f64, b: f64) -> f64 {
        ty.round(match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
        })
    }
}

macro_rules! math_functions {
    ($($variant:ident $name:literal $error:literal $double:ident $single:ident ($($index:tt),+);)*) => {
        /// A function from floats to a float of the same type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum MathFunction {
            /// `-x`.
            Negate,
            /// 1 if gcc expands the built-in that the operand numbers, and 0 if it calls the
            /// function. It depends on the compilation as the last bit of `sin` does on the library.
            IsExpanded,
            $(#[doc = concat!("`", $name, "`.")] $variant,)*
        }

        impl MathFunction {
            /// The function and type that `<math.h>` gives this name, such as `sin` or `sinf`.
            pub fn named(name: &str) -> Option<(Self, FloatType)> {
                match name {
                    $($name => Some((Self::$variant, FloatType::Double)),
                    concat!($name, "f") => Some((Self::$variant, FloatType::Single)),)*
                    _ => None,
                }
            }

            /// The name of the `double` form, or `-`.
            pub fn name(self) -> &'static str {
                match self {
                    Self::Negate => "-",
                    Self::IsExpanded => "is_expanded",
                    $(Self::$variant => $name,)*
                }
            }

            /// The number of operands.
            pub fn arity(self) -> usize {
                match self {
                    Self::Negate | Self::IsExpanded => 1,
                    $(Self::$variant => [$($index),+].len(),)*
                }
            }

            /// The greatest distance between the bundled result and glibc's, in units in the last
            /// place. It is 0 where IEEE 754 fixes every bit.
            pub fn get_max_error_ulps(self) -> u8 {
                match self {
                    Self::Negate => 0,
                    Self::IsExpanded => 1,
                    $(Self::$variant => $error,)*
                }
            }

            /// The result for [`arity`](Self::arity) operands.
            pub fn apply(self, ty: FloatType, operands: &[f64]) -> f64 {
                ty.round(match (self, ty) {
                    (Self::Negate, _) => -operands[0],
                    (Self::IsExpanded, _) => 0.0,
                    // `libm` returns a number for some large negative operands.
                    (Self::Acosh, _) if operands[0] < 1.0 => f64::NAN,
                    $((Self::$variant, FloatType::Double) => libm::$double($(operands[$index]),+),
                    (Self::$variant, FloatType::Single) => {
                        libm::$single($(operands[$index] as f32),+).into()
                    })*
                })
            }
        }
    };
}

impl MathFunction {
    /// The result, unless glibc or gcc may give another. Constant folding must use this.
    pub fn fold(self, ty: FloatType, operands: &[f64]) -> Option<f64> {
        let result = self.apply(ty, operands);
        self.is_determined(ty, operands, result).then_some(result)
    }

    /// Whether glibc and gcc certainly give `result`, which is that of [`apply`](Self::apply).
    pub fn is_determined(self, ty: FloatType, operands: &[f64], result: f64) -> bool {
        let is_integral = |value: f64| value == libm::trunc(value);
        let max_exact_integer = if ty == FloatType::Single { 1e7 } else { 9e15 };
        let a = operands[0];
        match self {
            Self::IsExpanded => false,
            Self::Copysign => a.is_nan() || !operands[1].is_nan(),
            Self::Fmax | Self::Fmin => a != operands[1] || a.to_bits() == operands[1].to_bits(),
            _ if self.get_max_error_ulps() == 0 || result == 0.0 || !result.is_finite() => true,
            Self::Pow | Self::Exp2 => {
                let operands = &operands[..self.arity()];
                operands[self.arity() - 1] >= 0.0
                    && operands.iter().copied().all(is_integral)
                    && result.abs() < max_exact_integer
            }
            Self::Log2 => is_integral(result) && libm::exp2(result) == a,
            Self::Exp | Self::Cos | Self::Cosh => a == 0.0,
            _ => false,
        }
    }
}

math_functions! {
    Acos "acos" 1 acos acosf (0);
    Acosh "acosh" 2 acosh acoshf (0);
    Asin "asin" 1 asin asinf (0);
    Asinh "asinh" 2 asinh asinhf (0);
    Atan "atan" 1 atan atanf (0);
    Atan2 "atan2" 1 atan2 atan2f (0, 1);
    Atanh "atanh" 2 atanh atanhf (0);
    Cbrt "cbrt" 4 cbrt cbrtf (0);
    Ceil "ceil" 0 ceil ceilf (0);
    Copysign "copysign" 0 copysign copysignf (0, 1);
    Cos "cos" 1 cos cosf (0);
    Cosh "cosh" 2 cosh coshf (0);
    Erf "erf" 1 erf erff (0);
    Erfc "erfc" 5 erfc erfcf (0);
    Exp "exp" 1 exp expf (0);
    Exp2 "exp2" 1 exp2 exp2f (0);
    Expm1 "expm1" 1 expm1 expm1f (0);
    Fabs "fabs" 0 fabs fabsf (0);
    Fdim "fdim" 0 fdim fdimf (0, 1);
    Floor "floor" 0 floor floorf (0);
    Fma "fma" 0 fma fmaf (0, 1, 2);
    Fmax "fmax" 0 fmax fmaxf (0, 1);
    Fmin "fmin" 0 fmin fminf (0, 1);
    Fmod "fmod" 0 fmod fmodf (0, 1);
    Hypot "hypot" 1 hypot hypotf (0, 1);
    Lgamma "lgamma" 4 lgamma lgammaf (0);
    Log "log" 1 log logf (0);
    Log10 "log10" 2 log10 log10f (0);
    Log1p "log1p" 1 log1p log1pf (0);
    Log2 "log2" 1 log2 log2f (0);
    Nearbyint "nearbyint" 0 rint rintf (0);
    Nextafter "nextafter" 0 nextafter nextafterf (0, 1);
    Pow "pow" 1 pow powf (0, 1);
    Remainder "remainder" 0 remainder remainderf (0, 1);
    Rint "rint" 0 rint rintf (0);
    Round "round" 0 round roundf (0);
    Sin "sin" 1 sin sinf (0);
    Sinh "sinh" 2 sinh sinhf (0);
    Sqrt "sqrt" 0 sqrt sqrtf (0);
    Tan "tan" 1 tan tanf (0);
    Tanh "tanh" 3 tanh tanhf (0);
    Tgamma "tgamma" 12 tgamma tgammaf (0);
    Trunc "trunc" 0 trunc truncf (0);
}
