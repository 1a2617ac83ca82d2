//! The layout of structs and unions, as gcc makes it for x86-64.
//!
//! The members are what C names. The *cells* are the fields of the IR's struct, which never overlap
//! and cover every member: a union has one cell, and bit-fields that share a byte share their cells.

use std::rc::Rc;

use lockstep_ir::{IntType, Scalar};
use lockstep_syntax::Span;

use crate::diagnostic::{LowerResult, error, unsupported_error};
use crate::types::{Kind, Length, Records, Type, within_address_space};

/// Bounds every walk over a type, since each level of nesting can multiply the number of members.
const MAX_NESTED_MEMBER_COUNT: u64 = 1 << 25;

#[derive(Default)]
pub(crate) struct Layout {
    pub(crate) members: Vec<Member>,
    /// By rising offset, with those of an anonymous member in its place.
    pub(crate) cells: Vec<Cell>,
    pub(crate) is_union: bool,
    pub(crate) size: u64,
    pub(crate) alignment: u64,
    pub(crate) depth: u32,
    /// The number of its members at any depth. The element of an array counts once.
    nested_member_count: u64,
    /// Whether some of its bytes belong to no scalar of a cell.
    pub(crate) has_padding: bool,
    /// Whether a member is `volatile`, at any depth.
    pub(crate) has_volatile: bool,
    /// Whether a member is or holds a pointer, at any depth.
    has_pointer: bool,
    /// Whether every scalar of every cell is an integer or a pointer, and so compares by its bytes.
    compares_bytes: bool,
}

#[derive(Clone)]
pub(crate) struct Member {
    /// `None` for an anonymous struct or union.
    pub(crate) name: Option<String>,
    pub(crate) offset: u64,
    pub(crate) ty: Type,
    pub(crate) bit_field: Option<Rc<BitField>>,
}

#[derive(Clone)]
pub(crate) struct Cell {
    pub(crate) name: String,
    pub(crate) offset: u64,
    pub(crate) ty: Type,
    /// For a union or bit-fields, which members it holds and where. The name does not say that.
    pub(crate) overlay: Option<String>,
}

pub(crate) struct BitField {
    pub(crate) width: u32,
    /// From the least significant bits up.
    pub(crate) pieces: Vec<BitPiece>,
}

/// The bits of a bit-field that lie in one cell.
pub(crate) struct BitPiece {
    /// The cell's distance in bytes from the member's offset.
    pub(crate) offset: u64,
    pub(crate) cell: IntType,
    /// The number of the cell's bits below the piece.
    pub(crate) shift: u32,
    pub(crate) width: u32,
}

/// What attributes and pragmas say about the alignment of a member, in bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Packing {
    pub(crate) is_packed: bool,
    /// That of `aligned`.
    pub(crate) min_alignment: Option<u64>,
    /// That of `#pragma pack`.
    pub(crate) max_alignment: Option<u64>,
}

/// A layout whose members are still being appended.
#[derive(Default)]
pub(crate) struct LayoutBuilder {
    layout: Layout,
    /// The position after the furthest bit in use.
    end_bit: u64,
    /// The bit-fields among the members.
    bit_ranges: Vec<BitRange>,
}

#[derive(Clone, Copy)]
struct BitRange {
    member_index: usize,
    start: u64,
    end: u64,
}

impl Layout {
    /// The layout of an object that the lowering makes, and that has no members for C to name.
    pub(crate) fn from_cells(cells: Vec<Cell>, size: u64) -> Self {
        Self { cells, size, ..Self::default() }
    }
}

impl Packing {
    fn adjust_alignment(self, natural: u64) -> u64 {
        let packed = if self.is_packed { 1 } else { natural };
        packed.max(self.min_alignment.unwrap_or(1)).min(self.max_alignment.unwrap_or(u64::MAX))
    }
}

impl LayoutBuilder {
    pub(crate) fn new(is_union: bool) -> Self {
        Self { layout: Layout { is_union, alignment: 1, ..Layout::default() }, ..Self::default() }
    }

    /// Appends a member that is not a bit-field. An array with no length has size 0.
    pub(crate) fn append(
        &mut self,
        records: &Records,
        (name, ty): (Option<String>, Type),
        packing: Packing,
        span: Span,
    ) -> LowerResult<()> {
        let alignment = packing.adjust_alignment(records.alignment(&ty, span)?);
        let size = match ty.kind {
            Kind::Array(_, Length::Unknown) => 0,
            _ => records.size(&ty, span)?,
        };
        let offset = self.get_next_bit().div_ceil(8).next_multiple_of(alignment);
        self.end_bit = self.end_bit.max(8 * within_address_space(Some(offset + size), span)?);
        self.layout.nested_member_count += 1 + count_nested_members(records, &ty);
        if self.layout.nested_member_count > MAX_NESTED_MEMBER_COUNT {
            let message = format!(
                "this type has more than {MAX_NESTED_MEMBER_COUNT} members, counting those of its members"
            );
            return Err(error(span, message));
        }
        self.layout.depth = self.layout.depth.max(records.checked_depth(&ty, span)?);
        self.layout.alignment = self.layout.alignment.max(alignment);
        self.layout.members.push(Member { name, offset, ty, bit_field: None });
        Ok(())
    }

    /// Appends a bit-field of the integer type `ty`. One with no name is only padding.
    pub(crate) fn append_bit_field(
        &mut self,
        (name, ty): (Option<String>, Type),
        width: u64,
        packing: Packing,
    ) {
        let unit_size = ty.carrier().size();
        let (mut start, unit_bits) = (self.get_next_bit(), 8 * unit_size);
        let may_straddle = packing.is_packed || packing.max_alignment.is_some();
        if width == 0 || !may_straddle && start % unit_bits + width > unit_bits {
            start = start.next_multiple_of(unit_bits);
        }
        self.end_bit = self.end_bit.max(start + width);
        if name.is_some() {
            let layout = &mut self.layout;
            layout.alignment = layout.alignment.max(packing.adjust_alignment(unit_size));
            self.bit_ranges.push(BitRange {
                member_index: layout.members.len(),
                start,
                end: start + width,
            });
            layout.members.push(Member { name, offset: start / 8, ty, bit_field: None });
        }
    }

    pub(crate) fn finish(
        mut self,
        records: &Records,
        min_alignment: Option<u64>,
        span: Span,
    ) -> LowerResult<Layout> {
        let mut cells = self.create_bit_cells();
        let Self { mut layout, end_bit, .. } = self;
        layout.alignment = layout.alignment.max(min_alignment.unwrap_or(1));
        layout.size = end_bit.div_ceil(8).next_multiple_of(layout.alignment);
        let types = || layout.members.iter().map(|member| &member.ty);
        layout.has_volatile = types().any(|ty| records.has_volatile(ty));
        layout.has_pointer = types().any(|ty| records.has_pointer(ty));
        if layout.is_union {
            cells = create_union_cells(records, &layout, end_bit.div_ceil(8), span)?;
        } else {
            let plain = layout.members.iter().filter(|member| member.bit_field.is_none());
            cells.extend(plain.flat_map(|member| list_cells(records, member)));
            cells.sort_by_key(|cell| cell.offset);
        }
        let used_size: u64 =
            cells.iter().map(|cell| records.size(&cell.ty, span).unwrap_or(0)).sum();
        layout.has_padding =
            used_size < layout.size || cells.iter().any(|cell| records.has_padding(&cell.ty));
        layout.compares_bytes = cells.iter().all(|cell| records.compares_bytes(&cell.ty));
        Ok(Layout { cells, ..layout })
    }

    fn get_next_bit(&self) -> u64 {
        if self.layout.is_union { 0 } else { self.end_bit }
    }

    /// Divides the bytes of each run of bit-fields into cells, and sets each member's pieces.
    fn create_bit_cells(&mut self) -> Vec<Cell> {
        let (members, mut cells) = (&mut self.layout.members, Vec::new());
        for run in self.bit_ranges.chunk_by(|a, b| b.start / 8 < a.end.div_ceil(8)) {
            let end = run.iter().map(|range| range.end.div_ceil(8)).max().unwrap_or(0);
            let (first, mut pieces) =
                (run[0].start / 8, Vec::from_iter(run.iter().map(|_| Vec::new())));
            let mut offset = first;
            while offset < end {
                let size = 1 << (end - offset).ilog2().min(3);
                let cell = IntType { bits: 8 * size as u32, signed: false };
                let (mut names, mut overlay) = (Vec::new(), String::new());
                for (range, pieces) in run.iter().zip(&mut pieces) {
                    let (start, end) =
                        (range.start.max(8 * offset), range.end.min(8 * (offset + size)));
                    if start < end {
                        let (shift, width) = ((start - 8 * offset) as u32, (end - start) as u32);
                        let member = &members[range.member_index];
                        pieces.push(BitPiece { offset: offset - first, cell, shift, width });
                        names.extend(member.name.clone());
                        overlay += &format!("{shift}+{width} {:?};", member.ty.scalar());
                    }
                }
                let suffix = if offset == first {
                    String::new()
                } else {
                    format!("__byte{}", offset - first)
                };
                let name = names.join("__") + &suffix;
                cells.push(Cell { name, offset, ty: cell.into(), overlay: Some(overlay) });
                offset += size;
            }
            for (range, pieces) in run.iter().zip(pieces) {
                let bit_field =
                    Rc::new(BitField { width: (range.end - range.start) as u32, pieces });
                let member = &mut members[range.member_index];
                (member.offset, member.bit_field) = (first, Some(bit_field));
            }
        }
        cells
    }
}

fn count_nested_members(records: &Records, ty: &Type) -> u64 {
    match &ty.kind {
        Kind::Array(element, _) => count_nested_members(records, element),
        _ => records.layout_of(ty).map_or(0, |layout| layout.nested_member_count),
    }
}

/// The cell of a member that is not a bit-field, or those of an anonymous one.
fn list_cells(records: &Records, Member { name, offset, ty, .. }: &Member) -> Vec<Cell> {
    let Some(name) = name.clone() else {
        let cells = records.layout_of(ty).into_iter().flat_map(|layout| &layout.cells);
        return cells.map(|cell| Cell { offset: offset + cell.offset, ..cell.clone() }).collect();
    };
    vec![Cell { name, offset: *offset, ty: ty.clone(), overlay: None }]
}

/// The first member whose value shows all `used_size` bytes of a union, or else an array of words.
/// The cells hold a pointer if any member does, so that the analyses of pointers see it.
fn create_union_cells(
    records: &Records,
    layout: &Layout,
    used_size: u64,
    span: Span,
) -> LowerResult<Vec<Cell>> {
    let covers_union = |Member { ty, bit_field, .. }: &&Member| {
        bit_field.is_none()
            && records.size(ty, span).is_ok_and(|size| size == used_size)
            && !records.has_padding(ty)
            && records.compares_bytes(ty)
            && records.has_pointer(ty) == layout.has_pointer
    };
    let mut cells = match layout.members.iter().find(covers_union) {
        Some(member) => list_cells(records, member),
        None if used_size == 0 => Vec::new(),
        None => {
            let word_size = 1 << used_size.trailing_zeros().min(layout.alignment.ilog2()).min(3);
            let word: Type = match (layout.has_pointer, word_size) {
                (false, _) => IntType { bits: 8 * word_size as u32, signed: false }.into(),
                (true, 8) => Type::from(Kind::Void).pointer_to(),
                (true, _) => {
                    return Err(unsupported_error(span, "a packed union that holds a pointer"));
                }
            };
            let count = used_size / word_size;
            let ty = if count == 1 { word } else { word.array_of(Length::Fixed(count)) };
            let cells = layout.members.iter().flat_map(|member| list_cells(records, member));
            let name = cells.map(|cell| cell.name).take(2).collect::<Vec<_>>().join("__");
            vec![Cell { name, offset: 0, ty, overlay: None }]
        }
    };
    for cell in &mut cells {
        let contents = cell.overlay.take().unwrap_or_default();
        cell.overlay = Some(format!(
            "union at {} of {used_size} {:?} {contents}",
            cell.offset,
            cell.ty.scalar()
        ));
    }
    Ok(cells)
}

impl Records {
    /// Whether `ty` or a part of it is `volatile`.
    pub(crate) fn has_volatile(&self, ty: &Type) -> bool {
        let element = get_element(ty);
        element.is_volatile || self.layout_of(element).is_some_and(|layout| layout.has_volatile)
    }

    fn has_pointer(&self, ty: &Type) -> bool {
        let element = get_element(ty);
        element.scalar() == Some(Scalar::Pointer)
            || self.layout_of(element).is_some_and(|layout| layout.has_pointer)
    }

    fn compares_bytes(&self, ty: &Type) -> bool {
        let element = get_element(ty);
        match element.scalar() {
            Some(Scalar::Int(IntType::BOOL) | Scalar::Float(_)) => false,
            Some(_) => true,
            None => self.layout_of(element).is_some_and(|layout| layout.compares_bytes),
        }
    }

    /// The offset and the type of the scalar, among the cells of `ty`, that holds the byte at `offset`.
    pub(crate) fn find_scalar<'t>(
        &'t self,
        mut ty: &'t Type,
        offset: u64,
    ) -> Option<(u64, &'t Type)> {
        let mut start = 0;
        while ty.scalar().is_none() {
            if let Kind::Array(element, _) = &ty.kind {
                let size = self.size(element, Span::default()).ok()?;
                (ty, start) = (element, offset - (offset - start).checked_rem(size)?);
            } else {
                let cells = &self.layout_of(ty)?.cells;
                let cell =
                    cells[..cells.partition_point(|cell| start + cell.offset <= offset)].last()?;
                (ty, start) = (&cell.ty, start + cell.offset);
            }
        }
        (offset - start < ty.carrier().size()).then_some((start, ty))
    }
}

/// The element type of an array of any rank, or else `ty` itself.
fn get_element(mut ty: &Type) -> &Type {
    while let Kind::Array(element, _) = &ty.kind {
        ty = element;
    }
    ty
}
