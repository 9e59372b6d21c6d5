//! The call tree: top-down, bottom-up, as a flame graph, and around one routine.

use eframe::egui::{Sense, Ui, vec2};
use raceway_core::query::{CallTree, Direction, Neighbours, Scope};
use raceway_core::{Heading, LayerId, RoutineId, Run, Value};
use raceway_view::tree::{self, FlameBox, Tree, Unfolding};
use raceway_view::{sheet, units};

use super::flame::{Flame, breadcrumbs};
use crate::action::{Actions, RunAction};
use crate::jobs::{Jobs, Query, Same};
use crate::run::{Focus, Loaded};
use crate::table::{self, Cell, Listed, Style, Table};
use crate::{frames, theme, widgets};

const INDENT: f32 = 14.0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Rows(Direction),
    Flame,
    Neighbours,
}

struct Grown {
    layer: LayerId,
    tree: Tree,
    boxes: Vec<FlameBox>,
}

#[derive(Clone)]
struct Line {
    tree: Same<Grown>,
    node: usize,
    is_unfolded: bool,
}

type NeighbourLists = [Same<Listed<RoutineId>>; 2];

pub struct CallTreeView {
    mode: Mode,
    /// What `root` and `unfolding` are for.
    subject: (LayerId, Direction),
    root: Vec<RoutineId>,
    unfolding: Unfolding,
    tree: Query<(Same<Run>, Scope, Direction, Vec<RoutineId>), Grown>,
    lines: Query<(Same<Loaded>, Same<Grown>, Unfolding), Listed<Line>>,
    table: Table<Line>,
    neighbours: Query<(Same<Loaded>, Scope, RoutineId), (LayerId, NeighbourLists)>,
    neighbour_tables: [Table<RoutineId>; 2],
}

impl Default for CallTreeView {
    fn default() -> Self {
        let (root, unfolding, tree, lines, neighbours) = Default::default();
        Self {
            mode: Mode::Rows(Direction::TopDown),
            subject: (LayerId::PRIMARY, Direction::TopDown),
            root,
            unfolding,
            tree,
            lines,
            table: Table::new("call paths"),
            neighbours,
            neighbour_tables: ["callers", "callees"].map(Table::new),
        }
    }
}

impl CallTreeView {
    pub fn ui(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs, actions: &mut Actions) {
        let direction = if let Mode::Rows(direction) = self.mode { direction } else { Direction::TopDown };
        if std::mem::replace(&mut self.subject, (focus.layer, direction)) != self.subject {
            (self.root, self.unfolding) = Default::default();
        }
        if self.mode == Mode::Neighbours {
            return self.neighbours(ui, focus, jobs, actions);
        }
        let question = (focus.same_run(), focus.scope(), direction, self.root.clone());
        let grown = self.tree.ask(&jobs.lengthy(), question, |(run, scope, direction, root)| {
            let tree = Tree { calls: CallTree::of(&run, &scope, direction, &root), direction, root };
            Grown { layer: scope.layer, boxes: tree.flame(), tree }
        });
        let grown = grown.filter(|grown| (grown.layer, grown.tree.direction) == self.subject).map(Same);

        let mode = self.mode;
        frames::controls(ui, |ui| {
            self.mode_switch(ui);
            if mode != Mode::Flame {
                self.table.controls(ui, actions);
            }
            breadcrumbs(ui, focus.run().layer(focus.layer), &mut self.root);
            widgets::working(ui, self.tree.is_working());
            let costliest = grown.as_ref().and_then(|grown| Some((&grown.tree, grown.tree.most_expensive()?)));
            widgets::note(
                ui,
                match (mode, costliest) {
                    (Mode::Rows(Direction::TopDown), Some((tree, node))) => {
                        let layer = focus.run().layer(focus.layer);
                        let own = sheet::text(&sheet::amount(layer.unit, tree.own(node)));
                        format!("Most expensive path, with {own} of its own: {}", tree.end_of_path(layer, node))
                    }
                    (Mode::Flame, _) => "Double-click a box to make it the root.".into(),
                    _ => "Under each routine are the callers through which it spent its time.".into(),
                },
            );
        });
        match grown {
            Some(grown) if mode == Mode::Flame => self.flame(ui, focus, &grown, actions),
            Some(grown) => self.rows(ui, focus, jobs, grown, actions),
            None => {}
        }
    }

    fn mode_switch(&mut self, ui: &mut Ui) {
        let modes = [
            (Mode::Rows(Direction::TopDown), "Top-down"),
            (Mode::Rows(Direction::BottomUp), "Bottom-up"),
            (Mode::Flame, "Flame graph"),
            (Mode::Neighbours, "Callers and callees"),
        ];
        self.mode = widgets::switch(ui, self.mode, &modes).unwrap_or(self.mode);
    }

    fn rows(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs, grown: Same<Grown>, actions: &mut Actions) {
        let unfolding = Unfolding { is_all: !self.table.filter.is_empty(), ..self.unfolding.clone() };
        let lines = self.lines.ask(jobs, (focus.loaded.clone(), grown, unfolding), |(loaded, grown, unfolding)| {
            let rows = grown.tree.rows(&unfolding);
            Listed {
                sheet: grown.tree.sheet(loaded.run.layer(grown.layer), rows.iter().map(|row| row.0)),
                colours: rows
                    .iter()
                    .map(|row| loaded.colour(grown.layer, grown.tree.calls.nodes[row.0].routine))
                    .collect(),
                rows: rows
                    .into_iter()
                    .map(|(node, is_unfolded)| Line { tree: grown.clone(), node, is_unfolded })
                    .collect(),
            }
        });
        let mut toggled = None;
        let click =
            lines.and_then(|lines| self.table.show(ui, jobs, Same(lines), Look { focus, toggled: &mut toggled }));
        if let Some(Line { tree, node, .. }) = toggled {
            let (path, exceptions) = (tree.tree.calls.path(node), &mut self.unfolding.exceptions);
            if tree.tree.calls.nodes[node].is_cut {
                self.set_root(&tree, node);
            } else if !exceptions.remove(&path) {
                exceptions.insert(path);
            }
        } else if let Some(click) = click {
            actions.send(select(&click.row.tree, click.row.node));
            actions.extend(click.is_double.then_some(RunAction::Next));
        }
    }

    fn set_root(&mut self, grown: &Grown, node: usize) {
        if (grown.layer, grown.tree.direction) == self.subject {
            (self.root, self.unfolding) = (grown.tree.path(node), Unfolding::default());
        }
    }

    fn flame(&mut self, ui: &mut Ui, focus: &Focus, grown: &Grown, actions: &mut Actions) {
        let (Grown { tree, boxes, .. }, layer, lit) =
            (grown, focus.run().layer(grown.layer), focus.routine_in(grown.layer));
        let colour = &|node: usize| {
            let routine = tree.calls.nodes[node].routine;
            focus.loaded.colour(grown.layer, routine).faded(if lit.is_none_or(|lit| lit == routine) {
                1.0
            } else {
                0.45
            })
        };
        let Some((node, response)) = (Flame { tree, boxes, layer, colour }).show(ui) else { return };
        widgets::tooltip(&response, |ui| {
            ui.heading(tree::name(layer, tree.calls.nodes[node].routine));
            let sheet = tree.sheet(layer, [node].into_iter());
            let values = sheet.headings.iter().zip(sheet.row(0)).skip(1).filter(|(_, value)| **value != Value::Missing);
            values.for_each(|(heading, value)| _ = widgets::pair(ui, None, &heading.title, &sheet::text(value)));
            if tree.calls.nodes[node].is_cut {
                ui.weak("Double-click to see what it calls.");
            }
        });
        if response.double_clicked() {
            self.set_root(grown, node);
            actions.send(RunAction::SelectRoutine(None));
        } else if response.clicked() {
            actions.send(select(grown, node));
        }
    }

    fn neighbours(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs, actions: &mut Actions) {
        let mut routine = None;
        frames::controls(ui, |ui| {
            self.mode_switch(ui);
            routine = widgets::routine_choice(ui, focus, actions);
            widgets::working(ui, self.neighbours.is_working());
            widgets::note(ui, "Click a row to go on from that routine.");
        });
        let Some(routine) = routine else { return };
        let question = (focus.loaded.clone(), focus.scope(), routine);
        let answer = self.neighbours.ask(&jobs.lengthy(), question, |(loaded, scope, routine)| {
            let Neighbours { callers, callees } = Neighbours::of(&loaded.run, &scope, routine);
            let whole = callers.iter().map(|caller| caller.1.inclusive).sum();
            let lists = [("Called from", callers), ("Calls", callees)].map(|(title, list)| {
                Same::new(Listed {
                    sheet: tree::neighbours(loaded.run.layer(scope.layer), title, &list, whole),
                    colours: list.iter().map(|row| loaded.colour(scope.layer, row.0)).collect(),
                    rows: list.into_iter().map(|row| row.0).collect(),
                })
            });
            (scope.layer, lists)
        });
        let Some((layer, lists)) = answer.as_deref() else { return };
        for ((mut ui, table), listed) in
            widgets::columns(ui, [0.5; 2]).into_iter().zip(&mut self.neighbour_tables).zip(lists)
        {
            frames::controls(&mut ui, |ui| table.controls(ui, actions));
            let clicked = table.show(&mut ui, jobs, listed.clone(), |_: &RoutineId| false).map(|click| click.row);
            let is_routine =
                |routine: &RoutineId| *layer == focus.layer && !focus.run().layer(*layer).routine(*routine).is_filler;
            actions.extend(clicked.filter(is_routine).map(|routine| RunAction::SelectRoutine(Some((*layer, routine)))));
        }
    }
}

fn select(grown: &Grown, node: usize) -> RunAction {
    RunAction::SelectRoutine(Some((grown.layer, grown.tree.calls.nodes[node].routine)))
}

struct Look<'a> {
    focus: &'a Focus,
    toggled: &'a mut Option<Line>,
}

impl Style<Line> for Look<'_> {
    fn is_selected(&self, Line { tree, node, .. }: &Line) -> bool {
        self.focus.routine_in(tree.layer) == Some(tree.tree.calls.nodes[*node].routine)
    }

    fn is_sortable(&self) -> bool {
        false
    }

    fn extra_width(&self, heading: &Heading) -> f32 {
        if heading.title == "Share" { 90.0 } else { 0.0 }
    }

    fn cell(&mut self, ui: &mut Ui, cell: Cell<Line>) {
        let (line, colour) = (cell.subject(), cell.listed.colours[cell.row]);
        let node = &line.tree.tree.calls.nodes[line.node];
        match cell.value() {
            Value::Text(path) => {
                let name = tree::name(self.focus.run().layer(line.tree.layer), node.routine);
                ui.add_space(((node.depth - 1) as f32 * INDENT).min(ui.available_width() * 0.6));
                let (rect, _) = ui.allocate_exact_size(vec2(INDENT, ui.available_height()), Sense::hover());
                if node.is_cut || !node.children.is_empty() {
                    let is_open = line.is_unfolded && !node.is_cut;
                    let direction = if is_open { vec2(0.0, 1.0) } else { vec2(1.0, 0.0) };
                    widgets::triangle(ui.painter(), rect.center(), direction, theme::colours(ui).weak_text);
                    let verb = if is_open { "Fold" } else { "Unfold" };
                    if widgets::area(ui, rect.expand2(vec2(4.0, 0.0)), &format!("{verb} {name}"), Sense::click())
                        .clicked()
                    {
                        *self.toggled = Some(line.clone());
                    }
                }
                table::routine(ui, colour, name.into(), path);
            }
            &Value::Share(share) => {
                table::share_bar(ui, share, colour);
                table::right(ui, units::percent(share));
            }
            _ => cell.plain(ui),
        }
    }
}
