mod flow;
mod fold;
mod known;
