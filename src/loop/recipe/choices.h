/* The ways to read a recipe's matrices that fit the streams and all its other arrays. */
#ifndef AOM_LOOP_RECIPE_CHOICES_H
#define AOM_LOOP_RECIPE_CHOICES_H

#include "loop/recipe/recipe.h"

typedef struct aom_choice {
    aom_reading reading[AOM_MATRIX_KEYS];
} aom_choice;

typedef struct aom_choices {
    size_t count;
    aom_choice each[AOM_MAX_READINGS];
} aom_choices;

/* The readings of one matrix between two sides, largest image first. */
int aom_choices_of_matrix(const aom_recipe *recipe, aom_array_key key, const aom_side *inputs,
                          const aom_side *outputs, aom_readings *readings, aom_error *error);
/* At least one, or the error of the likeliest. Followed matrices must have been read. */
int aom_choices_find(const aom_recipe *recipe, const aom_sides *sides, aom_choices *choices,
                     aom_error *error);
/* Takes the readings, and reads and fits the vectors. */
int aom_choice_apply(const aom_choice *choice, const aom_sides *sides, aom_recipe *recipe,
                     aom_error *error);

#endif
