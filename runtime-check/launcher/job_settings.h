/* These adapt Python to what batch jobs often lack. The user's own settings win. */
#pragma once

void job_settings_choose_locale(const char *bundle);
void job_settings_limit_threads(void);
