#pragma once

#define TFBUNDLE_VERSION "0.1.0"
