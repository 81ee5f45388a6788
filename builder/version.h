#pragma once

#define TFBUNDLE_VERSION "0.2.0"
