//! Chooses templates and fills their holes.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::templates::{self, Template};
use super::{LAZY_CLASSES, STEERING, Variable, Writer, types};
use crate::marked::{removable, replaceable};

const MOST_REPEATS: u32 = 200;
const MOST_CALL_COST: u32 = 600;
const EXPRESSION_DEPTH: u32 = 2;

/// The product of the trip counts of a template's loops.
fn trips(template: &str) -> u32 {
    let holes = template.split('`').skip(1).step_by(2);
    holes.filter_map(|hole| hole.strip_prefix("repeat ")?.parse::<u32>().ok()).product()
}

impl Writer {
    fn is_to_taste(&self, template: &str) -> bool {
        let mut hasher = DefaultHasher::new();
        (self.taste, template).hash(&mut hasher);
        hasher.finish().is_multiple_of(2)
    }

    fn fits(&self, template: &str) -> bool {
        self.repeats * trips(template) <= MOST_REPEATS
            && !(template.contains("`label`") && self.labels.is_empty())
            && !(["`result`", "`lazy`"].iter().any(|hole| template.contains(hole)) && self.result.is_none())
            && !(template.contains("`block`") && self.statements_left <= 0)
    }

    /// The first of a table is always in use.
    fn choose(&mut self, table: &[Template]) -> &'static str {
        let usable = |row: &&Template| self.is_to_taste(row.1) && self.fits(row.1);
        let rows: Vec<_> = table[..1].iter().chain(table[1..].iter().filter(usable)).collect();
        let weighted: Vec<_> = rows.iter().flat_map(|row| std::iter::repeat_n(row.1, row.0)).collect();
        self.pick(&weighted)
    }

    pub(super) fn statement(&mut self) -> String {
        self.statements_left -= 1;
        self.cost += self.repeats;
        let table = self.pick(self.statements);
        let template = self.choose(table);
        let outer = (self.repeats, self.indices.len(), self.labels.len());
        let text = self.fill(template, EXPRESSION_DEPTH);
        self.repeats = outer.0;
        self.indices.truncate(outer.1);
        self.labels.truncate(outer.2);
        removable(&(text + "\n"))
    }

    pub(super) fn block(&mut self) -> String {
        let outer = self.scope.len();
        let statements: String = (0..self.dice.usize(1..=2)).map(|_| self.statement()).collect();
        let observed = self.observe_scope(outer);
        self.scope.truncate(outer);
        removable(&(statements + &observed))
    }

    pub(super) fn expression(&mut self, ty: &str, depth: u32) -> String {
        let text = match (ty.strip_suffix("[]"), self.dice.u8(..10)) {
            (Some(element), _) => return self.array(element),
            (_, 0..3) => self.leaf(ty),
            _ if depth == 0 => self.leaf(ty),
            (_, 3) => self.place(ty, depth - 1).unwrap_or_else(|| self.leaf(ty)),
            (_, 4) if let Some(call) = self.call(Some(ty)) => call,
            _ => {
                let template = self.choose(templates::expressions(ty));
                self.fill(&template.replace("$R", ty), depth - 1)
            }
        };
        replaceable(types::named(ty).literals[0], &text)
    }

    /// Later variables are likelier, so that new values get used.
    fn variable(&mut self, ty: &str, must_be_assignable: bool) -> Option<String> {
        let fitting = self.scope.iter().filter(|it| it.ty == ty && (it.is_assignable || !must_be_assignable));
        let names: Vec<_> = fitting.map(|it| it.name.clone()).collect();
        let last = names.len().checked_sub(1)?;
        Some(names[self.dice.usize(..=last).max(self.dice.usize(..=last))].clone())
    }

    fn leaf(&mut self, ty: &str) -> String {
        let variable = self.variable(ty, false).filter(|_| self.dice.u8(..4) > 0);
        variable.unwrap_or_else(|| self.pick(types::named(ty).literals).into())
    }

    fn array(&mut self, element: &str) -> String {
        self.variable(&format!("{element}[]"), false).unwrap_or_else(|| format!("(new {element}[44])"))
    }

    /// Something that can be assigned.
    fn place(&mut self, ty: &str, depth: u32) -> Option<String> {
        let (field, has_array) = (types::named(ty).field, self.variable(&format!("{ty}[]"), false).is_some());
        let element_share = if self.indices.is_empty() { 2 } else { 6 };
        Some(match self.dice.u8(..10) {
            _ if field.is_empty() => self.variable(ty, true)?,
            roll if roll < element_share && has_array => format!("{}[{}]", self.array(ty), self.index(depth)),
            2..8 if let Some(variable) = self.variable(ty, true) => variable,
            8 if field.len() == 1 => format!("s{field}"),
            _ => format!("{}.{field}", self.leaf("Node")),
        })
    }

    fn index(&mut self, depth: u32) -> String {
        let text = if self.indices.is_empty() || self.dice.u8(..6) == 0 {
            let template = self.choose(templates::INDICES);
            self.fill(template, depth.min(1))
        } else {
            let counter = self.pick(&self.indices.clone());
            self.choose(templates::LOOP_INDICES).replace("$i", &counter)
        };
        replaceable("0", &text)
    }

    fn call(&mut self, result: Option<&str>) -> Option<String> {
        let is_affordable = |cost| self.result.is_some() && self.repeats * cost <= MOST_CALL_COST;
        let fitting =
            self.methods.iter().filter(|it| result.is_none_or(|ty| ty == it.result.name) && is_affordable(it.cost));
        let method = self.dice.choice(fitting.cloned().collect::<Vec<_>>())?;
        self.cost += self.repeats * method.cost;
        let argument = |parameter: &Variable| match STEERING.iter().any(|row| row.0 == parameter.name) {
            true => parameter.name.clone(),
            false => self.expression(&parameter.ty, 0),
        };
        Some(format!("{}({})", method.name, method.parameters.iter().map(argument).collect::<Vec<_>>().join(", ")))
    }

    fn fill(&mut self, template: &str, depth: u32) -> String {
        let mut text = template.to_owned();
        let numbers: Vec<_> = self.primitives.iter().map(|ty| ty.name).filter(|&name| name != "boolean").collect();
        let (any, number) = (self.primitive().name, self.pick(&numbers));
        text = text.replace("$T", any).replace("$N", number);
        for letter in ["v", "w", "i", "j", "e"] {
            if text.contains(&format!("${letter}")) {
                text = text.replace(&format!("${letter}"), &self.new_name(letter));
            }
        }
        for (placeholder, ty) in [("$A", format!("{number}[]")), ("$B", format!("{number}[]")), ("$O", "Node".into())] {
            let fallback = if ty == "Node" { "escaped".into() } else { format!("(new {number}[44])") };
            text = text.replace(placeholder, &self.variable(&ty, false).unwrap_or(fallback));
        }
        let (outer, mut lasting) = (self.scope.len(), Vec::new());
        let pieces = text.split('`').enumerate();
        let filled: String = pieces
            .map(|(index, piece)| if index % 2 == 0 { piece.into() } else { self.hole(piece, depth, &mut lasting) })
            .collect();
        self.scope.truncate(outer);
        self.scope.extend(lasting);
        filled
    }

    fn hole(&mut self, hole: &str, depth: u32, lasting: &mut Vec<Variable>) -> String {
        let variable =
            |ty: &str, name: &str, is_assignable| Variable { name: name.into(), ty: ty.into(), is_assignable };
        match hole.split(' ').collect::<Vec<_>>()[..] {
            _ if let Some(choices) = hole.strip_prefix('?') => {
                return self.pick(&choices.split('¦').collect::<Vec<_>>()).into();
            }
            ["block"] => return self.block(),
            ["index"] => return self.index(depth),
            ["label"] => return self.pick(&self.labels.clone()),
            ["lazy"] => return format!("Lazy{}", self.dice.usize(..LAZY_CLASSES)),
            ["call"] => return self.call(None).unwrap_or_else(|| "opaqueWrite()".into()),
            ["result"] => return self.expression(self.result.map_or("int", |ty| ty.name), 1),
            ["rare"] | ["divisor"] => {
                let template = self.choose(if hole == "rare" { templates::RARE } else { templates::DIVISORS });
                return self.fill(template, 0);
            }
            ["place", ty] => return self.place(ty, 1).unwrap_or_else(|| "kept".into()),
            ["declare", ty, name] => lasting.push(variable(ty, name, true)),
            ["bind", ty, name] => self.scope.push(variable(ty, name, false)),
            ["counter", name] => {
                self.scope.push(variable("int", name, false));
                self.indices.push(name.into());
            }
            ["loop", name] => self.labels.push(name.into()),
            ["repeat", count] => self.repeats *= count.parse::<u32>().expect("a template's trip count is a number"),
            _ => return self.expression(hole, depth),
        }
        String::new()
    }
}
