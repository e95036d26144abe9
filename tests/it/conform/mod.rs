//! The conformance tester.
