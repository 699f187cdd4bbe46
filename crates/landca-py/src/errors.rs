//! Which Python exception each error becomes.

use landca::core::Error as Core;
use landca::report::WriteError;
use landca::{Error, models};
use pyo3::{PyErr, import_exception};

import_exception!(landca.errors, DemandError);
import_exception!(landca.errors, ModelError);
import_exception!(landca.errors, OutputError);
import_exception!(landca.errors, SettingError);
import_exception!(landca.errors, StudyError);

pub(crate) fn to_python(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let message = error.to_string();
    match error {
        Error::Core(cause) | Error::Output(WriteError::Core(cause)) => of_core(cause, message),
        Error::Output(_) => OutputError::new_err(message),
        _ => StudyError::new_err(message),
    }
}

fn of_core(error: Core, message: String) -> PyErr {
    match error {
        Core::Scenario { cause, .. } => of_core(*cause, message),
        Core::Demand { .. } => DemandError::new_err(message),
        Core::Setting { .. } | Core::NoEffect { .. } | Core::NoMap { .. } => SettingError::new_err(message),
        Core::Shape { .. } | Core::UnknownCode { .. } | Core::NoUrbanClass => StudyError::new_err(message),
        // What the user's classifier raised is raised again as it was.
        Core::Model(cause) => match cause.downcast::<PyErr>() {
            Ok(raised) => *raised,
            Err(cause) if cause.is::<WriteError>() => OutputError::new_err(message),
            Err(cause) if matches!(cause.downcast_ref(), Some(models::Error::Unknown { .. })) => {
                SettingError::new_err(message)
            }
            Err(_) => ModelError::new_err(message),
        },
        _ => ModelError::new_err(message),
    }
}
