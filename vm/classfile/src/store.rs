//! Moving what was read from a class file into memory that outlasts the process.

/// Memory into which a value's tables are moved. What it gives back is never changed or dropped.
pub trait Store {
    /// The same items, in the store.
    fn take<T>(&mut self, items: Vec<T>) -> Vec<T>;

    fn take_box<T>(&mut self, items: Box<[T]>) -> Box<[T]> {
        self.take(items.into_vec()).into_boxed_slice()
    }

    fn take_text(&mut self, text: Box<str>) -> Box<str> {
        String::from_utf8(self.take(String::from(text).into_bytes())).expect("it was text").into_boxed_str()
    }
}
