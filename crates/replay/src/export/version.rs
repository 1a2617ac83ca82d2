//! One version's text, made fit to share a file with the other's.
//!
//! A macro gives each name at file scope a prefix, and every macro is put back afterwards. The text
//! itself changes only where it has to: its headers are pasted in, a static local gets a symbol, a
//! prototype of a library function gives way to the library's, and `main` gets its last `return`.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use lockstep_ir::{
    ExternalKind, Function, Global, GlobalId, Id, IntType, Origin, Pair, Program, Side, Type,
    footprint,
};
use lockstep_report::{Include, Options, Source as File};
use lockstep_syntax::ast::{
    BaseType, Declarator, Derived, FunctionDefinition, Item, MemberDeclaration, RecordKind,
    Specifiers, Storage,
};
use lockstep_syntax::{Environment, MAX_FILE_BYTES, RawToken, tokens};

use super::library::{DEALLOCATORS, list_macros};
use super::standard_macros::hide_standard_macros;
use crate::source::Source;

/// What replaces some bytes of a text.
pub(super) type Edit = (Range<u32>, String);

pub(super) struct Version {
    side: Side,
    text: String,
    defines: Vec<String>,
    /// The declarations of the constants that only a missing header has.
    inferred_declarations: String,
    /// The names that the text declares at file scope, but for library functions.
    declared: BTreeSet<String>,
    /// The external functions that are not libc's.
    externals: BTreeSet<String>,
    library_macros: BTreeMap<String, String>,
    /// The macros of standard headers that are undefined until the text includes their header.
    hidden_macros: BTreeSet<String>,
    /// The functions whose definitions alone are renamed, so that gcc still expands their calls.
    expanded: BTreeSet<String>,
    globals: BTreeMap<GlobalId, String>,
    /// Directives for the system's headers that it includes.
    pub(super) includes: String,
    /// The struct or typedef that each parameter of the entry is declared with, if it is.
    pub(super) parameter_types: Vec<Option<String>>,
    /// The functions that are declared `noreturn`.
    pub(super) never_return: BTreeSet<String>,
}

impl Version {
    pub(super) fn read(
        pair: &Pair,
        side: Side,
        text: &str,
        options: &Options,
    ) -> Result<Self, String> {
        let program = &pair.programs[side];
        let externals = program
            .externals
            .values()
            .filter(|external| !external.is_library && external.kind != ExternalKind::Unmodelled);
        let mut this = Self {
            side,
            text: String::new(),
            defines: options.define.clone(),
            inferred_declarations: String::new(),
            declared: BTreeSet::new(),
            externals: externals.map(|external| external.name.clone()).collect(),
            library_macros: list_macros(program, |name| format_symbol(side, name)),
            hidden_macros: BTreeSet::new(),
            expanded: BTreeSet::new(),
            globals: BTreeMap::new(),
            includes: String::new(),
            parameter_types: Vec::new(),
            never_return: BTreeSet::new(),
        };
        let labelled = edited(text, this.label_statics(program, text));
        let full_text = this.paste_headers(&labelled, options, &mut Vec::new())?;
        let defines = [&options.define[..], &["LOCKSTEP_SYMBOL(name)=".into()]].concat();
        let environment = Environment { defines: &defines, ..Environment::default() };
        let items =
            lockstep_syntax::parse_with_expressions(&full_text, &[], environment).0.unit.items;
        let entry = &pair.entry_function(side).name;
        let (hidden_macros, mut edits) = hide_standard_macros(&full_text);
        this.expanded = list_expanded_functions(program, entry);
        this.hidden_macros = hidden_macros;
        edits.extend(this.collect_edits(&items, &full_text, entry));
        if !this.declares(entry) {
            return Err(format!("the {} version cannot be read as one file", side.name()));
        }
        this.text = edited(&full_text, edits);
        for (id, global) in program.globals.iter().filter(|(_, global)| {
            global.owner.is_none() && !global.name.starts_with(Global::LITERAL_PREFIX)
        }) {
            let is_constant = global.read_only
                && global.initial.is_none()
                && global.ty == Type::Int(IntType::INT);
            if is_constant && this.declared.insert(global.name.clone()) {
                this.inferred_declarations += &format!("extern const int {};\n", global.name);
            }
            this.globals.insert(id, this.renamed(&global.name));
        }
        Ok(this)
    }

    pub(super) fn declares(&self, name: &str) -> bool {
        self.declared.contains(name)
    }

    /// Whether the text or an option defines the macro `name`.
    pub(super) fn defines_macro(&self, name: &str) -> bool {
        let is_definition =
            |window: &[RawToken]| is_directive(window, "define") && window[2].text == name;
        self.defines.iter().any(|define| define.split('=').next() == Some(name))
            || tokens(&self.text).windows(3).any(is_definition)
    }

    /// What the rest of the test calls a name of this version.
    pub(super) fn renamed(&self, name: &str) -> String {
        let is_own = self.declares(name) || self.externals.contains(name);
        match name {
            _ if is_own => format_symbol(self.side, name),
            _ if DEALLOCATORS.contains(&name) => format!("lockstep_{name}"),
            _ => name.into(),
        }
    }

    /// What the rest of the test calls a global or a static local, if it can reach it.
    pub(super) fn symbol(&self, global: GlobalId) -> Option<&str> {
        self.globals.get(&global).map(String::as_str)
    }

    /// Adds the version to a test, after some declarations in its own names.
    pub(super) fn write(&self, declarations: &str, test: &mut String) {
        let mut macros = self.library_macros.clone();
        // Unoptimised, an `inline` function alone has no definition to link with.
        macros.insert("inline".into(), String::new());
        let renamed = |name: &String| (name.clone(), format!(" {}", self.renamed(name)));
        macros.extend(self.declared.union(&self.externals).map(renamed));
        let hidden: Vec<_> =
            self.hidden_macros.iter().filter(|name| !macros.contains_key(*name)).collect();
        let mut saved: BTreeSet<_> = macros.keys().chain(&self.hidden_macros).cloned().collect();
        // `<assert.h>` defines it anew, after `NDEBUG`.
        saved.insert("assert".into());
        let mut text: String = macros
            .iter()
            .map(|(name, body)| format!("#undef {name}\n#define {name}{body}\n"))
            .collect();
        text.extend(
            self.hidden_macros.iter().map(|name| format!("#pragma push_macro(\"{name}\")\n")),
        );
        text.extend(hidden.iter().map(|name| format!("#undef {name}\n")));
        for define in &self.defines {
            let (head, body) = define.split_once('=').unwrap_or((define, "1"));
            text += &format!("#define {head} {body}\n");
        }
        text += &format!(
            "{declarations}{}#line 1 \"{}.c\"\n{}\n\n",
            self.inferred_declarations,
            self.side.name(),
            self.text.trim_end()
        );
        let tokens = tokens(&text);
        let definitions = tokens
            .windows(3)
            .filter(|window| is_directive(window, "define") || is_directive(window, "undef"));
        saved.extend(definitions.map(|directive| directive[2].text.clone()));

        test.extend(saved.iter().map(|name| format!("#pragma push_macro(\"{name}\")\n")));
        *test += &text;
        *test += &format!("#line {} __BASE_FILE__\n", test.lines().count() + 2);
        test.extend(
            self.hidden_macros
                .iter()
                .chain(&saved)
                .map(|name| format!("#pragma pop_macro(\"{name}\")\n")),
        );
    }

    fn label_statics(&mut self, program: &Program, text: &str) -> Vec<Edit> {
        let (source, mut edits) = (Source::new(text), Vec::new());
        for (id, global) in program.globals.iter().filter(|global| global.1.owner.is_some()) {
            let name =
                source.within(global.location).find(|&at| source.tokens[at].text == global.name);
            let Some(name) = name else { continue };
            let mut depth = 0;
            let end = source.tokens[name..].iter().find(|token| {
                depth += i32::from(token.text == "[") - i32::from(token.text == "]");
                depth == 0 && ["=", ",", ";"].contains(&&*token.text)
            });
            let Some(end) = end.map(|token| token.span.start) else { continue };
            let symbol = format!("{}_static_{}", self.side.name(), id.index());
            edits.push((end..end, format!(" LOCKSTEP_SYMBOL(\"{symbol}\") ")));
            self.globals.insert(id, symbol);
        }
        edits
    }

    /// The text with the user's headers in it. The others are noted, to go before any renaming.
    fn paste_headers(
        &mut self,
        text: &str,
        options: &Options,
        open: &mut Vec<String>,
    ) -> Result<String, String> {
        let (tokens, mut edits, mut size) = (tokens(text), Vec::<Edit>::new(), text.len());
        for line in tokens.chunk_by(|_, next| !next.starts_line) {
            let span = line[0].span.start..line[line.len() - 1].span.end;
            if is_directive(line, "pragma") && line[2].text == "once" {
                edits.push((span, String::new()));
                continue;
            } else if !is_directive(line, "include") {
                continue;
            }
            let written: String = line[2..].iter().map(|token| &*token.text).collect();
            let mut include = Include::default();
            include.version = if self.side == Side::Old { File::Old } else { File::New };
            (include.name, include.is_quoted) =
                (written.trim_matches(['"', '<', '>']), written.starts_with('"'));
            include.within = open.last().map(String::as_str);
            let is_standard =
                !include.is_quoted && lockstep_syntax::is_built_in_header(include.name);
            let find = options.headers.finder().filter(|_| !is_standard);
            let pasted = match find.map(|find| find(&include)).transpose()?.flatten() {
                Some(header) if open.contains(&header.path) => String::new(),
                Some(header) => {
                    let letters = header
                        .path
                        .replace(|character: char| !character.is_ascii_alphanumeric(), "_");
                    open.push(header.path);
                    let inner = self.paste_headers(&header.text, options, open)?;
                    open.pop();
                    match header.text.contains("#pragma once") {
                        true => format!(
                            "#ifndef ONCE_{letters}\n#define ONCE_{letters}\n{inner}\n#endif"
                        ),
                        false => inner + "\n",
                    }
                }
                None if written.starts_with('<') => {
                    self.includes +=
                        &format!("#if __has_include({written})\n#include {written}\n#endif\n");
                    continue;
                }
                None => String::new(),
            };
            size += pasted.len();
            if size > MAX_FILE_BYTES {
                return Err("a version is too large with its headers".into());
            }
            edits.push((span, pasted));
        }
        Ok(edited(text, edits))
    }

    /// Notes the names at file scope, and gives the edits that the items need.
    fn collect_edits(&mut self, items: &[Item], text: &str, entry: &str) -> Vec<Edit> {
        let (mut edits, mut prototypes) = (Vec::new(), Vec::new());
        for item in items {
            match item {
                Item::Function(function) => {
                    let FunctionDefinition { specifiers, declarator, span, .. } = function;
                    self.declare_tags(specifiers);
                    match &declarator.name {
                        Some(name) if self.expanded.contains(&name.text) => {
                            edits.push((
                                name.span.start..name.span.end,
                                format_symbol(self.side, &name.text),
                            ));
                        }
                        _ => drop(self.declared.insert(name_of(declarator).into())),
                    }
                    if name_of(declarator) == "main"
                        && specifiers.base != BaseType::Void
                        && text[..span.end as usize].ends_with('}')
                    {
                        edits.push((span.end - 1..span.end - 1, "return 0; ".into()));
                    }
                }
                Item::Declaration(declaration) => {
                    self.declare_tags(&declaration.specifiers);
                    let is_typedef = declaration.specifiers.storage == Some(Storage::Typedef);
                    for declarator in declaration.declarators.iter().map(|item| &item.declarator) {
                        let is_function =
                            matches!(declarator.derived.last(), Some(Derived::Function(_)));
                        let name = name_of(declarator).to_owned();
                        let mut attributes =
                            declarator.attributes.iter().chain(&declaration.specifiers.attributes);
                        self.never_return.extend(
                            attributes
                                .any(|attribute| attribute.text == "noreturn")
                                .then(|| name.clone()),
                        );
                        if is_function && !is_typedef && !self.externals.contains(&name) {
                            prototypes.push(declaration);
                        } else {
                            self.declared.insert(name);
                        }
                    }
                }
                Item::Invalid(item) => {
                    self.declared.extend(
                        item.declares.iter().chain(&item.tags).map(|name| name.text.clone()),
                    );
                }
                Item::StaticAssert(_) => {}
            }
        }
        for item in items {
            if let Item::Function(FunctionDefinition { declarator, .. }) = item
                && let Some(Derived::Function(parameters)) = declarator.derived.last()
                && name_of(declarator) == entry
            {
                self.parameter_types = parameters
                    .list
                    .iter()
                    .map(|parameter| self.type_name(&parameter.specifiers))
                    .collect();
            }
        }
        prototypes.dedup_by_key(|prototype| prototype.span);
        prototypes.retain(|prototype| {
            !prototype.declarators.iter().any(|item| self.declares(name_of(&item.declarator)))
        });
        for span in prototypes.iter().map(|prototype| prototype.span.start..prototype.span.end) {
            let lines = text[span.start as usize..span.end as usize].matches('\n').count();
            edits.push((span, "\n".repeat(lines)));
        }
        edits
    }

    fn declare_tags(&mut self, specifiers: &Specifiers) {
        match &specifiers.base {
            BaseType::Record(record) => {
                let Some(members) = &record.members else { return };
                self.declared.extend(record.tag.iter().map(|tag| tag.text.clone()));
                for member in members {
                    if let MemberDeclaration::Fields { specifiers, .. } = member {
                        self.declare_tags(specifiers);
                    }
                }
            }
            BaseType::Enum(enumeration) => {
                let names =
                    enumeration.enumerators.iter().flatten().map(|enumerator| &enumerator.name);
                self.declared.extend(names.chain(&enumeration.tag).map(|name| name.text.clone()));
            }
            _ => {}
        }
    }

    fn type_name(&self, specifiers: &Specifiers) -> Option<String> {
        match &specifiers.base {
            BaseType::Record(record) => {
                let keyword = if record.kind == RecordKind::Union { "union" } else { "struct" };
                Some(format!("{keyword} {}", self.renamed(&record.tag.as_ref()?.text)))
            }
            BaseType::Typedef(name) => Some(self.renamed(&name.text)),
            _ => None,
        }
    }
}

/// The symbol that a name at file scope has in the test.
pub(super) fn format_symbol(side: Side, name: &str) -> String {
    format!("{}__{name}", side.name())
}

/// The file's functions, other than `entry`, whose calls go to gcc's built-ins instead.
fn list_expanded_functions(program: &Program, entry: &str) -> BTreeSet<String> {
    let called: BTreeSet<_> = program.functions.values().flat_map(footprint::callees).collect();
    let expanded = program.functions.iter().filter(|(id, function)| {
        Function::ALWAYS_EXPANDED.split(' ').any(|name| name == function.name && name != entry)
            && function.origin == Origin::Source
            && function.is_exported
            && !called.contains(id)
    });
    expanded.map(|(_, function)| function.name.clone()).collect()
}

fn name_of(declarator: &Declarator) -> &str {
    declarator.name.as_ref().map_or("", |name| &name.text)
}

/// Whether some tokens start with a directive that has an operand.
pub(super) fn is_directive(tokens: &[RawToken], name: &str) -> bool {
    matches!(tokens, [hash, word, _, ..] if hash.starts_line && hash.text == "#" && word.text == name)
}

/// A text after some edits. One that overlaps an earlier one is left out.
fn edited(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| edit.0.start);
    let (mut result, mut done) = (String::new(), 0);
    for (span, replacement) in edits {
        if let Some(retained) = text.get(done..span.start as usize) {
            result.extend([retained, &replacement]);
            done = span.end as usize;
        }
    }
    result + &text[done..]
}
