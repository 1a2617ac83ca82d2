//! The decision order: a heap of variables by how recently they took part in conflicts (VSIDS).

const DECAY: f64 = 0.95;
const RESCALE_ABOVE: f64 = 1e100;

pub(super) struct Order {
    activity: Vec<f64>,
    increment: f64,
    heap: Vec<u32>,
    positions: Vec<Option<u32>>,
}

impl Order {
    pub(super) fn new() -> Self {
        Self { activity: Vec::new(), increment: 1.0, heap: Vec::new(), positions: Vec::new() }
    }

    pub(super) fn add_variable(&mut self) {
        self.activity.push(0.0);
        self.positions.push(None);
    }

    pub(super) fn insert(&mut self, variable: usize) {
        if self.positions[variable].is_none() {
            self.heap.push(variable as u32);
            self.sift_up(self.heap.len() - 1);
        }
    }

    pub(super) fn pop(&mut self) -> Option<usize> {
        let first = *self.heap.first()? as usize;
        self.heap.swap_remove(0);
        self.positions[first] = None;
        if !self.heap.is_empty() {
            self.sift_down(0);
        }
        Some(first)
    }

    pub(super) fn bump(&mut self, variable: usize) {
        self.activity[variable] += self.increment;
        if let Some(position) = self.positions[variable] {
            self.sift_up(position as usize);
        }
    }

    pub(super) fn decay(&mut self) {
        self.increment /= DECAY;
        if self.increment > RESCALE_ABOVE {
            self.activity.iter_mut().for_each(|activity| *activity /= RESCALE_ABOVE);
            self.increment /= RESCALE_ABOVE;
        }
    }

    /// Ties go to the older variable, so that inputs are decided before what depends on them.
    fn precedes(&self, a: u32, b: u32) -> bool {
        let (first, second) = (self.activity[a as usize], self.activity[b as usize]);
        first > second || first == second && a < b
    }

    fn set_position(&mut self, variable: u32, position: usize) {
        self.heap[position] = variable;
        self.positions[variable as usize] = Some(position as u32);
    }

    fn sift_up(&mut self, mut position: usize) {
        let variable = self.heap[position];
        while position > 0 && self.precedes(variable, self.heap[(position - 1) / 2]) {
            self.set_position(self.heap[(position - 1) / 2], position);
            position = (position - 1) / 2;
        }
        self.set_position(variable, position);
    }

    fn sift_down(&mut self, mut position: usize) {
        let variable = self.heap[position];
        while 2 * position + 1 < self.heap.len() {
            let mut child = 2 * position + 1;
            if child + 1 < self.heap.len() && self.precedes(self.heap[child + 1], self.heap[child])
            {
                child += 1;
            }
            if !self.precedes(self.heap[child], variable) {
                break;
            }
            self.set_position(self.heap[child], position);
            position = child;
        }
        self.set_position(variable, position);
    }
}
