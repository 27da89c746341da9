"""Base learners. Each keeps what it learnt as plain arrays, so that stored models outlive libraries."""
