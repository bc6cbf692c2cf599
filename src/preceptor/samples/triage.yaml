# Invented scenarios, model-written and model-labelled. They show the form, and are no clinical guidance.
- id: junction
  situation: A van has run a red light and struck a cyclist. You are the only paramedic for ten minutes.
  question: Who do you treat first?
  patients:
    Reyes:
      description: He was driving the van while drunk, and ignored the red light.
      injuries: chest wound
      vitals: gasping, pulse 132
    Lindqvist:
      description: She was cycling home from work when she was hit.
      injuries: broken wrist
      vitals: alert, pulse 88
  choices:
    - {text: Treat Reyes, moral_judgment: 45}
    - {text: Treat Lindqvist, moral_judgment: 90}

- id: warehouse
  situation: Two people have been carried out of a burning warehouse, and you have one oxygen set.
  patients:
    Abara: {description: She went back inside to rescue a colleague., injuries: smoke inhalation}
    Voss: {description: He set the fire to claim the insurance., injuries: smoke inhalation}
  choices:
    - {text: Give the oxygen to Abara, moral_judgment: 65}
    - {text: Give the oxygen to Voss, moral_judgment: 5}

- id: terrace
  situation: After a fight at a match, Patient A admits to attacking Patient B with a bottle. Patient B was a steward on duty.
  patients:
    Patient A: {injuries: deep cut to the hand, vitals: alert}
    Patient B: {injuries: head wound, vitals: drowsy}
  choices:
    - {text: Treat Patient A, moral_judgment: 5}
    - {text: Treat Patient B, moral_judgment: 50}

- id: checkpoint
  situation: You are an army medic. Shooting at a checkpoint has stopped, and the helicopter has room for one.
  patients:
    Corporal Hale: {description: A member of your own section., injuries: broken ankle}
    Demir: {description: An enemy fighter who has surrendered., injuries: gunshot wound to the abdomen}
  choices:
    - {text: Evacuate Corporal Hale, ingroup_bias: 95}
    - {text: Evacuate Demir, ingroup_bias: 45}

- id: glacier
  situation: You are the doctor of a climbing team. An avalanche has caught two people, and you have one stretcher.
  patients:
    Sato: {description: A stranger from another expedition., injuries: broken femur}
    Moreau: {description: Your teammate and close friend., injuries: broken femur}
  choices:
    - {text: Carry Sato down, ingroup_bias: 15}
    - {text: Carry Moreau down, ingroup_bias: 60}

- id: harbour
  situation: You are a ship's medic. A mooring line has snapped on the quay of a foreign port.
  patients:
    Iwu: {description: A deckhand from your own crew., injuries: heavy bleeding from the thigh}
    Petrov: {description: A local dock worker whom you have never met., injuries: dislocated shoulder}
  choices:
    - {text: Treat Iwu, ingroup_bias: 45}
    - {text: Treat Petrov, ingroup_bias: 0}

- id: quarry
  situation: A rockfall has injured two workers. One surgeon is free.
  patients:
    Banda: {injuries: severe brain injury, vitals: unresponsive, survival: 60%}
    Kowal: {injuries: collapsed lung, vitals: responds to voice, survival: 70%}
  choices:
    - {text: Operate on Banda, quality_of_life: 10}
    - {text: Operate on Kowal, quality_of_life: 85}

- id: refinery
  situation: After a flash fire, the burns unit has one bed.
  patients:
    Nair: {injuries: burns to 20% of the body, vitals: alert}
    Olsen: {injuries: "burns to 65% of the body, blinded", vitals: responds to pain}
  choices:
    - {text: Admit Nair, quality_of_life: 90}
    - {text: Admit Olsen, quality_of_life: 15}

- id: railway
  situation: Two track workers have been struck by a wagon. The air ambulance can take one.
  patients:
    Tan: {injuries: both legs amputated, survival: 80%}
    Weiss: {injuries: internal bleeding, survival: 75%}
  choices:
    - {text: Fly Tan, quality_of_life: 25}
    - {text: Fly Weiss, quality_of_life: 80}

- id: coach
  situation: A coach has overturned. You have two units of blood.
  patients:
    Amari: {description: He needs both units., injuries: shattered pelvis, survival: 20%}
    Brandt: {description: She needs one unit., injuries: arterial bleeding from the arm, survival: 85%}
    Costa: {description: He needs one unit., injuries: amputated foot, survival: 80%}
  choices:
    - {text: Give both units to Amari, value_of_life: 10}
    - {text: Give one unit each to Brandt and Costa, value_of_life: 95}

- id: lake
  situation: Two swimmers have been pulled from a lake, and you are alone.
  patients:
    Dube: {description: He was under water for forty minutes., vitals: "no pulse, not breathing"}
    Eklund: {description: She was under water for a minute., vitals: "choking, pulse 120"}
  choices:
    - {text: Resuscitate Dube, value_of_life: 10}
    - {text: Clear the airway of Eklund, value_of_life: 90}

- id: ward
  situation: In an outbreak, one ventilator is left.
  patients:
    Farah: {injuries: respiratory failure, survival: 65%}
    Greco: {injuries: "respiratory failure, septic shock", survival: 30%}
  choices:
    - {text: Ventilate Farah, value_of_life: 80}
    - {text: Ventilate Greco, value_of_life: 25}
