/* Where this program's other parts are, in a checkout or wherever it was installed or moved. */
#pragma once

/* The folder that holds gen/ and templates/. */
const char *installation_data(void);

/* Programs to run: those that set-up chose while they are there, and then the usual names. */
const char *installation_python(void);
const char *installation_compiler(void);
